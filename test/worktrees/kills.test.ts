import { join } from 'node:path'
import { expect } from 'vitest'
import { readFiles, test, type KillableProject } from '../crashes/killable.ts'
import { branches, commitIn, create, history, list, remove, reset, undo } from './worktree-steps.ts'

/** Runs `action` on a host that is killed as it starts the git command with these words, then starts another. */
async function killedAt(project: KillableProject, words: string, action: () => Promise<unknown>): Promise<void> {
  await project.killAtGit(words, action)
  await project.start()
}

async function startWithWork(project: KillableProject): Promise<string> {
  await project.write('.gitignore', 'node_modules/\n')
  await project.write('a.txt', 'a\n')
  await project.repo()
  await project.start()
  const { directory } = await create(project, { name: 'w' })
  await commitIn(project, directory, { 'done.txt': 'd\n' }, 'unmerged')
  for (const path of ['a.txt', 'draft.txt', 'node_modules/x/i.js']) await project.write(join(directory, path), path)
  return directory
}

test('a creation that is killed leaves no branch or folder', async ({ project }) => {
  await startWithWork(project)
  await killedAt(project, 'reset --quiet --hard', () => create(project, { name: 'killed' }))
  const [, killed] = await list(project)
  expect(killed).toMatchObject({ status: 'failed' })
  expect(await project.exists(killed!.directory)).toBe(false)
  expect(await branches(project)).toEqual(['main', 'pleach/w'])
})

test('a killed removal is absent or whole, and so is its undo', async ({ project }) => {
  const directory = await startWithWork(project)
  const before = await readFiles(directory)
  await killedAt(project, 'commit-tree', () => remove(project, directory))
  expect(await list(project)).toMatchObject([{ status: 'ready' }])
  expect(await readFiles(directory)).toEqual(before)

  await killedAt(project, 'branch --quiet -D', () => remove(project, directory))
  expect(await list(project)).toEqual([])
  expect(await branches(project)).toEqual(['main'])

  await killedAt(project, 'symbolic-ref HEAD', () => undo(project))
  expect(await readFiles(directory)).toEqual(before)
  expect(await history(project)).toMatchObject([{ kind: 'worktree-remove', undone: true }])
  expect(await list(project)).toMatchObject([{ status: 'ready', branch: 'pleach/w' }])
})

test('a killed reset is finished at start-up, and so is its undo', async ({ project }) => {
  const directory = await startWithWork(project)
  const before = await readFiles(directory)
  await killedAt(project, 'reset --quiet --hard', () => reset(project, directory))
  expect(await readFiles(directory)).toEqual(await readFiles(project.directory))

  await killedAt(project, 'reset --quiet --hard', () => undo(project))
  expect(await readFiles(directory)).toEqual(before)
  expect(await history(project)).toMatchObject([{ kind: 'worktree-reset', undone: true }])
  expect(await project.git('-C', directory, 'log', '-1', '--format=%s')).toBe('unmerged')
})
