import { mkdir, rm, symlink } from 'node:fs/promises'
import { join, parse } from 'node:path'
import { expect, vi } from 'vitest'
import { git } from '../../electron/git/run.ts'
import { test } from '../support/project.ts'
import { addSubmodule, create, list, local, otherRepository } from './worktree-steps.ts'

test('a subfolder, a link and a trailing slash all lead to one workspace', async ({ project }) => {
  await project.write('src/deep/a.txt', 'a\n')
  await project.repo()
  await symlink(project.directory, join(project.beside, 'link'))
  const opened = await project.api.projects.open({ directory: join(project.beside, 'link', 'src', 'deep/') })
  expect(opened).toMatchObject({
    subfolder: 'src/deep',
    workspace: { directory: project.directory, kind: 'local', branch: 'main' },
  })
  expect((await local(project)).id).toBe(opened.workspace.id)
})

test("a worktree outside the repository, with a relative pointer, has its project's trust", async ({ project }) => {
  await project.repo()
  const outside = join(project.beside, 'outside')
  await project.git('worktree', 'add', '-q', '--detach', outside)
  await project.write(join(outside, '.git'), 'gitdir: ../project/.git/worktrees/outside\n')
  const opened = await project.api.projects.open({ directory: outside })
  expect(opened).toMatchObject({
    project: { directory: project.directory },
    workspace: { kind: 'worktree', branch: null },
  })
  await project.api.projects.trust({ projectId: (await local(project)).projectId, trusted: true })
  expect((await project.api.projects.open({ directory: outside })).project.trusted).toBe(true)
})

test('a bare repository is worked on through its worktrees', async ({ project }) => {
  const bare = join(project.beside, 'shop.git')
  await project.git('clone', '-q', '--bare', await otherRepository(project, 'origin', { 'a.txt': 'a\n' }), bare)
  await expect(project.api.projects.open({ directory: bare })).rejects.toThrow('git worktree add')
  await project.git('-C', bare, 'worktree', 'add', '-q', project.directory, 'main')
  expect(await project.api.projects.open({ directory: bare })).toMatchObject({
    project: { name: 'shop', directory: bare },
    workspace: { directory: project.directory, kind: 'worktree' },
  })
  expect(await project.read(join((await create(project)).directory, 'a.txt'))).toBe('a\n')
})

test('a submodule is a project of its own, and can have worktrees', async ({ project }) => {
  await project.repo()
  await addSubmodule(project, 'lib', await otherRepository(project, 'lib', { 'l.txt': 'l\n' }))
  const directory = join(project.directory, 'lib')
  const opened = await project.api.projects.open({ directory })
  expect(opened).toMatchObject({ project: { directory }, workspace: { directory, kind: 'local' } })
  expect(opened.project.id).not.toBe((await local(project)).projectId)
  const worktree = await project.api.worktrees.create({ projectId: opened.project.id, wait: true })
  expect(await project.read(join(worktree.directory, 'l.txt'))).toBe('l\n')
  expect((await project.api.projects.open({ directory: worktree.directory })).workspace.id).toBe(worktree.id)
})

test('a folder keeps its project when it gains a repository, and when it loses it', async ({ project }) => {
  await project.write('sub/a.txt', 'a\n')
  const { id, projectId } = await local(project)
  const open = () => project.api.projects.open({ directory: join(project.directory, 'sub') })
  expect(await open()).toMatchObject({ project: { id: projectId, kind: 'folder' }, subfolder: 'sub' })
  await project.git('init', '-q', '-b', 'trunk')
  expect(await open()).toMatchObject({ project: { id: projectId, kind: 'git' }, workspace: { id, branch: 'trunk' } })
  await rm(join(project.directory, '.git'), { recursive: true })
  expect(await local(project)).toMatchObject({ id, projectId, branch: null })
})

test("the home folder, the disk's root and a missing folder are refused", async ({ project }) => {
  for (const directory of [project.env.HOME!, parse(project.beside).root]) {
    await expect(project.api.projects.open({ directory })).rejects.toMatchObject({ code: 'RefusedError' })
  }
  await expect(project.api.projects.open({ directory: join(project.beside, 'nope') })).rejects.toMatchObject({
    code: 'NotFoundError',
  })
  expect((await project.api.projects.list()).projects).toEqual([])
})

test('a folder in a home folder that is kept in git is a project by itself', async ({ project }) => {
  const directory = join(project.env.HOME!, 'notes')
  await project.git('init', '-q', project.env.HOME!)
  await mkdir(directory)
  expect((await project.api.projects.open({ directory })).project).toMatchObject({ directory, kind: 'folder' })
})

test("another user's repository is refused with the cure, and Pleach's own worktree is not", async ({ project }) => {
  await project.repo()
  const { directory: own } = await create(project)
  const directory = await otherRepository(project, 'theirs', {})
  vi.stubEnv('GIT_TEST_ASSUME_DIFFERENT_OWNER', '1')
  await expect(project.api.projects.open({ directory })).rejects.toThrow(
    `git config --global --add safe.directory ${directory}`,
  )
  expect((await git(own, ['status', '--short'])).exitCode).toBe(0)
})

test('the list survives a restart, and follows what was done in git meanwhile', async ({ project }) => {
  await project.repo()
  const [switched, dropped, deleted] = [await create(project), await create(project), await create(project)]
  await project.stop()
  await project.git('-C', switched.directory, 'switch', '-qc', 'feature')
  await project.git('worktree', 'remove', dropped.directory)
  await rm(deleted.directory, { recursive: true })
  await project.git('worktree', 'add', '-q', join(project.beside, 'by-hand'))
  await project.restart()
  expect((await project.api.projects.list()).workspaces).toMatchObject([
    { kind: 'local' },
    { id: switched.id, branch: 'feature', status: 'ready' },
    { id: deleted.id, status: 'failed', message: expect.stringContaining('folder is gone') },
    { name: 'by-hand', status: 'ready' },
  ])
})

test('a closed project leaves the list, and comes back as it was', async ({ project }) => {
  await project.repo()
  const { id, projectId } = await create(project)
  await project.api.projects.close({ projectId })
  expect(await project.api.projects.list()).toMatchObject({ projects: [], workspaces: [] })
  expect(await list(project)).toMatchObject([{ id }])
})

test('a worktree that git moved is the same workspace in its new place', async ({ project }) => {
  await project.repo()
  const { id, directory } = await create(project)
  const moved = join(project.beside, 'moved')
  await project.git('worktree', 'move', directory, moved)
  expect(await list(project)).toMatchObject([{ id, directory: moved, status: 'ready' }])
})
