import { execFileSync } from 'node:child_process'
import { rm, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { readFiles } from '../crashes/killable.ts'
import { newestInit } from '../git-state/judge.ts'
import { test } from '../support/project.ts'
import {
  addSubmodule,
  collectGarbage,
  commitIn,
  create,
  otherRepository,
  remove,
  reset,
  undo,
} from './worktree-steps.ts'

const refused = { code: 'WorktreeResetFailedError' }

test('a reset cleans a worktree and sets it up again, and refuses the primary and a locked one', async ({
  project,
}) => {
  await project.write('a.txt', 'a\n')
  await project.write('.gitignore', '.env\n')
  await project.write('.env', 'KEY=1\n')
  await project.repo()
  const { directory } = await create(project, { startCommand: 'cat .env >>started' })
  const fresh = await readFiles(directory)
  for (const path of ['a.txt', 'junk/j.txt', '.env']) await project.write(join(directory, path), 'x\n')
  await project.write('a.txt', 'mine\n')
  await reset(project, directory)
  expect(await readFiles(directory)).toEqual(fresh)

  await expect(reset(project, project.directory)).rejects.toMatchObject(refused)
  expect(await project.read('a.txt')).toBe('mine\n')
  await project.git('worktree', 'lock', directory)
  await expect(reset(project, directory)).rejects.toMatchObject(refused)
})

test('undo brings back all that a reset took, and puts later work in the trash', async ({ project }) => {
  for (const path of ['a.txt', 'gone.txt', 'big.bin', 'becomes-folder']) await project.write(path, 'a\n')
  await project.write('.gitignore', 'node_modules/\n')
  await project.repo()
  await project.api.settings.set({ path: ['limits', 'fileMegabytes'], value: 0.001 })
  const { directory, branch } = await create(project)
  await commitIn(project, directory, { 'done.txt': 'd\n' }, 'unmerged')
  for (const path of ['gone.txt', 'becomes-folder']) await rm(join(directory, path))
  for (const path of ['a.txt', 'staged.txt', 'node_modules/x/i.js', 'becomes-folder/f'])
    await project.write(join(directory, path), path)
  await project.write(join(directory, 'big.bin'), 'x'.repeat(5000))
  await project.git('-C', directory, 'add', 'staged.txt')
  await project.git('init', '-q', join(directory, 'nested'))
  await commitIn(project, join(directory, 'nested'), { 'n.txt': 'n\n' }, 'nested work')
  const before = [await readFiles(directory), await project.git('-C', directory, 'status')]

  await reset(project, directory)
  expect(await readFiles(directory)).toEqual(await readFiles(project.directory))
  await collectGarbage(project)
  await project.write(join(directory, 'later.txt'), 'x'.repeat(50_000))
  await undo(project)
  expect([await readFiles(directory), await project.git('-C', directory, 'status')]).toEqual(before)
  expect(await project.git('log', '-1', '--format=%s', branch!)).toBe('unmerged')
  expect(await project.git('-C', join(directory, 'nested'), 'log', '--format=%s')).toBe('nested work')
  expect(await project.context.trash.bytes()).toBeGreaterThan(50_000)
})

test("a reset fetches origin's default branch, and changes nothing if it cannot", async ({ project }) => {
  const origin = await otherRepository(project, 'origin', { 'a.txt': 'old\n' })
  await project.git('-C', origin, 'branch', '-m', 'trunk')
  await project.git('clone', '-q', origin, '.')
  await project.git('branch', 'main')
  const { directory } = await create(project)
  await commitIn(project, origin, { 'a.txt': 'new\n' }, 'later')
  await reset(project, directory)
  expect(await project.read(join(directory, 'a.txt'))).toBe('new\n')

  await project.write(join(directory, 'a.txt'), 'mine\n')
  await rm(origin, { recursive: true })
  await expect(reset(project, directory)).rejects.toMatchObject({
    ...refused,
    message: expect.stringContaining('origin/trunk'),
  })
  expect(await project.read(join(directory, 'a.txt'))).toBe('mine\n')
})

test('master will do as the default branch, and having none is an error', async ({ project }) => {
  await project.repo()
  const { directory } = await create(project)
  await project.git('branch', '-m', 'master')
  await reset(project, directory)
  await project.git('branch', '-m', 'develop')
  await expect(reset(project, directory)).rejects.toMatchObject({
    ...refused,
    message: expect.stringContaining('no default branch'),
  })
})

test('a reset never reaches through a link', async ({ project }) => {
  await project.write('docs/a.txt', 'a\n')
  await project.repo()
  const { directory } = await create(project)
  const outside = join(project.beside, 'outside')
  await project.write(join(outside, 'a.txt'), 'precious\n')
  await rm(join(directory, 'docs'), { recursive: true })
  await symlink(outside, join(directory, 'docs'))
  const before = await readFiles(directory)
  await reset(project, directory)
  expect(await project.read(join(directory, 'docs/a.txt'))).toBe('a\n')
  await undo(project)
  expect(await readFiles(directory)).toEqual(before)
  expect(await project.read(join(outside, 'a.txt'))).toBe('precious\n')
})

test('submodules are reset and cleaned, and their work comes back', async ({ project }) => {
  await project.repo()
  await addSubmodule(project, 'lib', await otherRepository(project, 'lib', { 'l.txt': 'l\n' }))
  const { directory } = await create(project)
  const lib = join(directory, 'lib')
  const fresh = await readFiles(directory)
  await commitIn(project, lib, { 'more.txt': 'm\n' }, 'in the submodule')
  for (const path of ['l.txt', 'junk.txt']) await project.write(join(lib, path), 'x\n')
  const before = await readFiles(directory)
  await reset(project, directory)
  expect(await readFiles(directory)).toEqual(fresh)
  await undo(project)
  expect(await readFiles(directory)).toEqual(before)
  expect(await project.git('-C', lib, 'log', '-1', '--format=%s')).toBe('in the submodule')
})

test.for(['merge', 'rebase'])(
  'a %s that is under way ends with the reset, and goes on after its undo, with its autostash',
  async (verb, { project }) => {
    await project.write('b.txt', 'b\n')
    await project.repo()
    const { directory } = await create(project)
    await commitIn(project, directory, { 'a.txt': 'ours\n' }, 'ours')
    await commitIn(project, project.directory, { 'a.txt': 'theirs\n' }, 'theirs')
    await project.write(join(directory, 'b.txt'), 'mine\n')
    await expect(project.git('-C', directory, verb, '--autostash', 'main')).rejects.toThrow('Command failed')
    const status = await project.git('-C', directory, 'status')
    await reset(project, directory)
    expect(await project.git('-C', directory, 'status')).toContain('working tree clean')
    await project.git('gc', '--prune=now')
    await undo(project)
    expect(await project.git('-C', directory, 'status')).toBe(status)
    await project.git('-C', directory, verb, '--abort')
    expect(await project.read(join(directory, 'b.txt'))).toBe('mine\n')
  },
)

test('a cherry-pick and a merge that are under way come back after a reset and a removal, also from a reftable', async ({
  project,
}) => {
  await project.write('a.txt', 'a\n')
  await project.write('b.txt', 'b\n')
  execFileSync('bash', ['-c', newestInit], { cwd: project.directory, env: project.env })
  await commitIn(project, project.directory, {}, 'first')
  const { directory } = await create(project)
  const inTree = (...args: string[]): Promise<string> => project.git('-C', directory, ...args)
  await commitIn(project, project.directory, { 'a.txt': 'theirs\n' }, 'theirs')
  await commitIn(project, directory, { 'a.txt': 'ours\n' }, 'ours')

  await expect(inTree('cherry-pick', 'main')).rejects.toThrow('could not apply')
  const picking = await inTree('status')
  expect(picking).toContain('cherry-picking')
  await reset(project, directory)
  expect(await inTree('status')).not.toContain('cherry-picking')
  await undo(project)
  expect(await inTree('status')).toBe(picking)

  await inTree('cherry-pick', '--abort')
  await project.write(join(directory, 'b.txt'), 'put away\n')
  await expect(inTree('merge', '--autostash', 'main')).rejects.toThrow('merge')
  for (const take of [reset, remove]) {
    await take(project, directory)
    await collectGarbage(project)
    await undo(project)
    expect(await inTree('show', 'MERGE_AUTOSTASH:b.txt')).toBe('put away')
  }
})
