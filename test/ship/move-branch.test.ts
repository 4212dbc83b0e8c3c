import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { test as base, expect, vi } from 'vitest'
import { moveBranch, type BranchMove } from '../../electron/git/move-branch.ts'
import { adoptEnvironment } from '../support/project.ts'
import { Scratch } from '../support/scratch.ts'
import { commitIn } from '../worktrees/worktree-steps.ts'

/** main is at `from`. `to` edits one file, deletes one, adds one, and makes a folder of another. */
const test = base.extend<{ folder: Scratch; move: BranchMove }>({
  // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  folder: async ({}, use) => {
    const folder = new Scratch()
    adoptEnvironment(folder)
    await use(folder)
    vi.unstubAllEnvs()
    await folder.remove()
  },
  move: async ({ folder }, use) => {
    for (const name of ['edited', 'deleted', 'turned', 'staged', 'unstaged']) await folder.write(name, 'old\n')
    await folder.repo()
    await folder.git('switch', '-q', '-c', 'next')
    await folder.git('rm', '-q', 'deleted', 'turned')
    await commitIn(folder, folder.directory, { edited: 'new\n', added: 'new\n', 'turned/file': 'new\n' }, 'Next')
    await folder.git('switch', '-q', 'main')
    const [from = '', to = ''] = (await folder.git('rev-parse', 'main', 'next')).split('\n')
    await use({ repository: join(folder.directory, '.git'), branch: 'main', from, to })
  },
})

const stateOf = (folder: Scratch): Promise<string[]> =>
  Promise.all([folder.git('rev-parse', 'main'), folder.git('status', '--porcelain')])

test('a branch moves there and back, twice each way, and uncommitted work stays', async ({ folder, move }) => {
  for (const name of ['staged', 'unstaged', 'untracked']) await folder.write(name, 'mine\n')
  await folder.git('add', 'staged')
  const back = { ...move, from: move.to, to: move.from }
  for (const step of [move, move, back, back]) {
    await moveBranch(step, 'test')
    expect(await stateOf(folder)).toEqual([step.to, 'M  staged\n M unstaged\n?? untracked'])
  }
})

test('a move that was cut short among the files is finished', async ({ folder, move }) => {
  for (const name of ['deleted', 'turned']) await rm(join(folder.directory, name))
  for (const name of ['added', 'turned/file']) await folder.write(name, 'new\n')
  await moveBranch(move, 'test')
  expect(await stateOf(folder)).toEqual([move.to, ''])
})

test('a move that was cut short before the ref is finished, and keeps a later edit', async ({ folder, move }) => {
  await folder.git('read-tree', '-m', '-u', move.from, move.to)
  await folder.write('edited', 'new, then mine\n')
  await moveBranch(move, 'test')
  expect(await stateOf(folder)).toEqual([move.to, ' M edited'])
  expect(await folder.read('edited')).toBe('new, then mine\n')
})

test('a move is refused where it would lose work, and changes nothing', async ({ folder, move }) => {
  await folder.write('.git/info/exclude', 'added\n')
  for (const name of ['added', 'deleted', 'edited']) await folder.write(name, 'mine\n')
  await folder.git('add', 'edited')
  await folder.write('edited', 'new\n')
  await expect(moveBranch(move, 'test')).rejects.toThrow('would overwrite deleted, edited, added')
  expect(await stateOf(folder)).toEqual([move.from, ' M deleted\nMM edited'])

  await folder.git('commit', '-q', '-a', '-m', 'Mine')
  await expect(moveBranch(move, 'test')).rejects.toThrow('moved on')
  const from = await folder.git('rev-parse', 'main')
  await expect(folder.git('rebase', '--exec', 'false', 'HEAD~')).rejects.toThrow('execution failed')
  await expect(moveBranch({ ...move, from }, 'test')).rejects.toThrow('being rebased')
})

test('the files go back if the ref cannot move', async ({ folder, move }) => {
  await folder.write('.git/refs/heads/main.lock', '')
  await expect(moveBranch(move, 'test')).rejects.toThrow('main.lock')
  expect(await stateOf(folder)).toEqual([move.from, ''])
})
