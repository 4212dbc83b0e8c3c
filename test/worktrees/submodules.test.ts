import { rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { readFiles } from '../crashes/killable.ts'
import { spawn } from '../sessions/story.ts'
import { test, type TestProject } from '../support/project.ts'
import { addSubmodule, commitIn, create, otherRepository, remove, reset, undo } from './worktree-steps.ts'

/** `lib` holds `inner`. Both are at commits that were never pushed, and both remotes are out of reach. */
async function unpushedAndOffline(project: TestProject): Promise<{ lib: string; remote: string }> {
  const remote = await otherRepository(project, 'remotes/lib', {})
  await addSubmodule(project, 'inner', await otherRepository(project, 'remotes/inner', {}), remote)
  await project.repo()
  await addSubmodule(project, 'lib', remote)
  await project.git('submodule', '-q', 'update', '--init', '--recursive')
  const lib = join(project.directory, 'lib')
  await commitIn(project, join(lib, 'inner'), { 'i.txt': 'i\n' }, 'inner')
  await commitIn(project, lib, { 'l.txt': 'l\n' }, 'lib')
  await commitIn(project, project.directory, {}, 'both')
  await rename(join(project.beside, 'remotes'), join(project.beside, 'away'))
  return { lib, remote }
}

test("submodules come from the checkout, keep their real remotes, and outlive the checkout's", async ({ project }) => {
  const { lib, remote } = await unpushedAndOffline(project)
  const modules = join(project.directory, '.git/modules')
  const [before, refs] = [await readFiles(modules), await project.git('-C', lib, 'for-each-ref')]
  const { directory, message } = await create(project)
  const own = join(directory, 'lib')
  expect(message).toBeNull()
  expect(await project.git('-C', directory, 'status', '--short')).toBe('')
  expect(await project.git('-C', own, 'remote', 'get-url', '--all', 'origin')).toBe(remote)
  expect(await project.git('-C', own, 'for-each-ref')).toBe(refs)
  await commitIn(project, own, { 'own.txt': 'o\n' }, 'own')
  expect(await readFiles(modules)).toEqual(before)

  await project.git('submodule', '-q', 'deinit', '--force', '--all')
  expect(await project.read(join((await create(project)).directory, 'lib/inner/i.txt'))).toBe('i\n')
  await rm(modules, { recursive: true })
  expect(await project.git('-C', join(own, 'inner'), 'show', 'HEAD:i.txt')).toBe('i')
  await project.git('-C', own, 'fsck', '--no-dangling')
})

test('a reset and an undo find the commits of submodules in the checkout too', async ({ project }) => {
  const { lib } = await unpushedAndOffline(project)
  const { directory } = await create(project)
  await commitIn(project, lib, { 'l.txt': 'later\n' }, 'later')
  await commitIn(project, project.directory, {}, 'later')
  await reset(project, directory)
  expect(await project.read(join(directory, 'lib/l.txt'))).toBe('later\n')
  await undo(project)
  expect(await project.read(join(directory, 'lib/l.txt'))).toBe('l\n')

  await remove(project, directory)
  await project.api.settings.set({ path: ['limits', 'trashDays'], value: 1e-9 })
  await project.context.trash.emptyOld()
  await undo(project)
  expect(await project.git('-C', join(directory, 'lib/inner'), 'log', '-1', '--format=%s')).toBe('inner')
  expect(await project.git('-C', directory, 'status', '--short')).toBe('')
})

test.for(['landing', 'removal'])(
  'a commit in a submodule outlives its worktree after a %s',
  async (end, { project }) => {
    const { lib } = await unpushedAndOffline(project)
    const { id: workspaceId, directory, branch } = await create(project)
    await commitIn(project, join(directory, 'lib/inner'), { 'i.txt': 'agent\n' }, 'inner')
    for (const folder of [join(directory, 'lib'), directory]) await commitIn(project, folder, {}, 'newer')
    const tip = await project.git('rev-parse', branch!)
    await project.git('config', 'user.name', 'Test')
    await project.git('config', 'user.email', 'test@example.invalid')
    await (end === 'landing' ? project.api.ship.land({ workspaceId, method: 'merge' }) : remove(project, directory))

    await project.git('-C', join(lib, 'inner'), 'gc', '-q', '--prune=now')
    await project.git('checkout', '-q', tip)
    await project.git('submodule', '-q', 'update', '--no-fetch', '--recursive')
    expect(await project.read('lib/inner/i.txt')).toBe('agent\n')
  },
)

test("a branch's submodules are those of its files, at the commits that they belong with", async ({ project }) => {
  const { lib } = await unpushedAndOffline(project)
  const early = await project.exec('echo a >a.txt')
  await commitIn(project, lib, { 'l.txt': 'not recorded\n' }, 'not recorded')
  const state = (directory: string) => project.git('-C', join(directory, 'lib'), 'log', '-1', '--format=%s')
  const red = await spawn(project, 'red', 'cd lib; git -c user.name=A -c user.email=a@b commit --allow-empty -m red')
  const nested = await spawn(project, 'nested', 'true', { branchId: red.branchId })
  const fork = await project.api.branches.fork({ commitId: early.id })
  expect([await state(nested.directory), await state(fork.directory)]).toEqual(['red', 'lib'])
  for (const { directory } of [nested, fork])
    expect(await project.git('-C', join(directory, 'lib'), 'status', '--short')).toBe('')

  await project.git('submodule', '-q', 'deinit', '--force', '--all')
  const blue = await spawn(project, 'blue', 'true')
  expect(await project.exists(join(blue.directory, 'lib/.git'))).toBe(false)
})

test('a commit that no checkout has comes from the remote, and one that fails leaves the others', async ({
  project,
}) => {
  await project.repo()
  await addSubmodule(project, 'gone', await otherRepository(project, 'gone', {}))
  const remote = await otherRepository(project, 'lib', {})
  await addSubmodule(project, 'lib', remote)
  await commitIn(project, remote, { 'new.txt': 'new\n' }, 'new')
  const links = {
    gone: await project.git('rev-parse', 'HEAD'),
    lib: await project.git('-C', remote, 'rev-parse', 'HEAD'),
  }
  for (const [path, commit] of Object.entries(links))
    await project.git('update-index', '--cacheinfo', '160000', commit, path)
  await project.git('commit', '-qm', 'pulled')
  const { directory, message } = await create(project)
  expect(await project.read(join(directory, 'lib/new.txt'))).toBe('new\n')
  expect(message).toMatch(/Some submodules are missing.*gone/s)
})
