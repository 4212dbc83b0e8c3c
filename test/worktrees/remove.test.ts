import { chmod, mkdir, rm, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { readFiles } from '../crashes/killable.ts'
import { test, testInOwnHost } from '../support/project.ts'
import {
  addSubmodule,
  branches,
  collectGarbage,
  commitIn,
  create,
  history,
  list,
  local,
  otherRepository,
  remove,
  undo,
} from './worktree-steps.ts'

const refused = { code: 'WorktreeRemoveFailedError' }

test('a stray folder, the primary checkout, a part of a worktree and a locked one are refused', async ({ project }) => {
  await project.write('src/a.txt', 'a\n')
  await project.repo()
  const { directory } = await create(project)
  const photos = join(project.beside, 'photos')
  await project.write(join(photos, 'src/a.txt'), 'a\n')
  await expect(remove(project, join(directory, 'src'))).rejects.toMatchObject(refused)
  await project.git('worktree', 'lock', directory)
  for (const folder of [photos, project.directory, directory]) {
    await expect(remove(project, folder)).rejects.toMatchObject(refused)
    expect(await project.read(join(folder, 'src/a.txt'))).toBe('a\n')
  }
})

test('a worktree that holds another one is refused', async ({ project }) => {
  await project.repo()
  const { directory } = await create(project)
  await project.git('worktree', 'add', '-q', '--lock', join(directory, 'inner'))
  await expect(remove(project, directory)).rejects.toThrow('which would go with it')
})

test('what a removal would take is shown first', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const { id, directory } = await create(project)
  await commitIn(project, directory, { 'done.txt': 'd\n' }, 'not merged')
  await project.write(join(directory, 'new/big.txt'), 'x'.repeat(10_000))
  await rm(join(directory, 'a.txt'))
  const contents = await project.api.worktrees.inspect({ workspaceId: id })
  expect(contents).toMatchObject({
    uncommitted: [
      { path: 'a.txt', change: 'deleted' },
      { path: 'new/big.txt', change: 'added' },
    ],
    unmerged: [{ subject: 'not merged' }],
    locked: false,
  })
  expect(contents.bytes).toBeGreaterThan(10_000)
})

test.for(['in the trash', 'out of the trash'])(
  'a removed worktree comes back after git gc, %s',
  async (where, { project }) => {
    await project.write('.gitignore', '.env\nnode_modules/\n')
    await project.write('gone.txt', 'g\n')
    await project.repo()
    const { id, directory, branch } = await create(project)
    await commitIn(project, directory, { 'done.txt': 'd\n' }, 'unmerged')
    await project.git('config', `branch.${branch}.remote`, 'origin')
    await project.write(join(directory, 'draft.txt'), 'staged\n')
    await project.git('-C', directory, 'add', 'draft.txt')
    await project.write(join(directory, 'draft.txt'), 'draft\r\n')
    await project.write(join(directory, '.env'), 'KEY=1\n')
    await chmod(join(directory, '.env'), 0o600)
    await rm(join(directory, 'gone.txt'))
    await symlink(project.directory, join(directory, 'link'))
    const covered = await readFiles(directory)
    await project.write(join(directory, 'node_modules/x/index.js'), 'x\n')
    const whole = await readFiles(directory)

    await remove(project, directory)
    expect(await project.read('gone.txt')).toBe('g\n')
    await collectGarbage(project)
    if (where === 'out of the trash') {
      await project.api.settings.set({ path: ['limits', 'trashDays'], value: 1e-9 })
      await project.context.trash.emptyOld()
      expect(await project.read('gone.txt')).toBe('g\n')
    }
    await project.restart()
    await undo(project)

    expect(await readFiles(directory)).toEqual(where === 'in the trash' ? whole : covered)
    expect(await project.git('-C', directory, 'log', '-1', '--format=%s')).toBe('unmerged')
    expect(await project.git('-C', directory, 'show', ':draft.txt')).toBe('staged')
    expect(await project.git('config', `branch.${branch}.remote`)).toBe('origin')
    const message = where === 'in the trash' ? null : expect.stringContaining('had left the trash')
    expect(await list(project)).toMatchObject([{ id, status: 'ready', branch, message }])
    await project.git('fsck', '--full')
    await project.api.operations.redo({ workspaceId: (await local(project)).id })
    expect(await project.exists(directory)).toBe(false)
  },
)

test("a merge with conflicts, a submodule's commits and a name that is not UTF-8 come back too", async ({
  project,
}) => {
  await project.repo()
  await addSubmodule(project, 'lib', await otherRepository(project, 'lib', {}))
  const { directory } = await create(project)
  await commitIn(project, join(directory, 'lib'), { 'l.txt': 'l\n' }, 'only here')
  await commitIn(project, directory, { 'a.txt': 'ours\n' }, 'ours')
  await commitIn(project, project.directory, { 'a.txt': 'theirs\n' }, 'theirs')
  await expect(project.git('-C', directory, 'merge', 'main')).rejects.toThrow('Command failed')
  // Only Linux allows such a name.
  await writeFile(Buffer.from(join(directory, 'caf\xe9'), process.platform === 'linux' ? 'latin1' : 'utf8'), '')
  const status = await project.git('-C', directory, 'status')
  await remove(project, directory)
  await collectGarbage(project)
  await undo(project)
  expect(await project.git('-C', directory, 'status')).toBe(status)
  expect(await project.git('-C', join(directory, 'lib'), 'log', '-1', '--format=%s')).toBe('only here')
})

test("the user's own worktree can be removed, and keeps its branch", async ({ project }) => {
  await project.repo()
  await local(project)
  const [directory, unmounted] = [join(project.beside, 'feature'), join(project.beside, 'unmounted')]
  await project.git('worktree', 'add', '-q', directory)
  await project.git('worktree', 'add', '-q', '--detach', unmounted)
  await rm(unmounted, { recursive: true })
  await remove(project, directory)
  expect(await branches(project)).toEqual(['feature', 'main'])
  expect(await project.git('worktree', 'list')).toContain(unmounted)
})

test("a folder that has taken the place of the user's worktree stays", async ({ project }) => {
  await project.repo()
  const directory = join(project.beside, 'feature')
  await project.git('worktree', 'add', '-q', directory)
  await rm(directory, { recursive: true })
  await project.write(join(directory, 'keep.jpg'), 'k')
  await remove(project, directory)
  expect(await project.read(join(directory, 'keep.jpg'))).toBe('k')
  expect(await project.git('worktree', 'list')).not.toContain(directory)
})

test.for(['folder', 'entry in git'])(
  'a worktree whose %s is gone is removed with its commits saved',
  async (part, { project }) => {
    await project.repo()
    const { directory } = await create(project, { name: 'w' })
    await commitIn(project, directory, { 'done.txt': 'd\n' }, 'unmerged')
    await rm(part === 'folder' ? directory : join(project.directory, '.git/worktrees/w'), { recursive: true })
    await remove(project, directory)
    expect(await project.exists(directory)).toBe(false)
    expect(await branches(project)).toEqual(['main'])
    await collectGarbage(project)
    await undo(project)
    expect(await project.read(join(directory, 'done.txt'))).toBe('d\n')
    expect(await project.git('-C', directory, 'status', '--short')).toBe('')
  },
)

test('git failing after the entry is dropped is reported, and the removal can still be undone', async ({ project }) => {
  await project.repo()
  const { directory } = await create(project, { name: 'w' })
  await project.write(join(directory, 'draft.txt'), 'draft\n')
  await project.write('.git/refs/heads/pleach/w.lock', '')
  await expect(remove(project, directory)).rejects.toMatchObject(refused)
  expect(await list(project)).toEqual([])
  await rm(join(project.directory, '.git/refs/heads/pleach/w.lock'))
  await undo(project)
  expect(await project.read(join(directory, 'draft.txt'))).toBe('draft\n')
})

test("undo takes neither a folder nor a branch that is now somebody else's", async ({ project }) => {
  await project.repo()
  const { directory } = await create(project, { name: 'w' })
  await commitIn(project, directory, {}, 'saved work')
  await remove(project, directory)
  await project.git('branch', 'pleach/w')
  await mkdir(directory)
  await expect(undo(project)).rejects.toThrow('something else has that folder')
  await rm(directory, { recursive: true })
  await undo(project)
  expect(await project.git('log', '-1', '--format=%s', 'pleach/w')).toBe('start')
  expect(await project.git('-C', directory, 'log', '-1', '--format=%s %D')).toMatch(
    /^saved work HEAD -> pleach\/w-restored-/,
  )
})

testInOwnHost('a trash over its cap loses its oldest entries, read-only folders and all', async ({ project }) => {
  await project.write('.gitignore', 'cache/\n')
  await project.repo()
  for (const size of [300_000, 100_000]) {
    const { directory } = await create(project)
    await project.write(join(directory, 'cache/mod/big'), 'x'.repeat(size))
    await chmod(join(directory, 'cache/mod'), size === 300_000 ? 0o555 : 0o755)
    await remove(project, directory)
  }
  expect(await project.context.trash.bytes()).toBeGreaterThan(400_000)
  await project.api.settings.set({ path: ['limits', 'trashGigabytes'], value: 1e-6 })
  await project.context.trash.emptyOld()
  await expect.poll(async () => Math.floor((await project.context.trash.bytes()) / 100_000)).toBe(1)
})

testInOwnHost('a worktree that cannot be moved to the trash stays as it was', async ({ project }) => {
  await project.repo()
  const { directory, branch } = await create(project)
  await project.write(join(directory, 'draft.txt'), 'draft\n')
  await project.write(project.context.home.trash, 'a file in the way')
  await expect(remove(project, directory)).rejects.toMatchObject({
    ...refused,
    message: expect.stringContaining('still there'),
  })
  expect(await list(project)).toMatchObject([{ status: 'ready', branch }])
  expect(await history(project)).toEqual([])
  expect(await project.read(join(directory, 'draft.txt'))).toBe('draft\n')
})
