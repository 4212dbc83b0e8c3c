import { cp, rename } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test, type TestProject } from '../support/project.ts'
import { commitIn, create, list, local, otherRepository, remove } from './worktree-steps.ts'

async function moveAway(project: TestProject): Promise<string> {
  const moved = join(project.beside, 'moved')
  await rename(project.directory, moved)
  // `project.git` needs a folder to run in.
  Object.assign(project, { directory: moved })
  return moved
}

test.for(['a repository', 'a plain folder'])(
  '%s that was moved keeps its sessions and backups',
  async (kind, { project }) => {
    await project.write('a.txt', 'one\n')
    if (kind === 'a repository') await project.repo()
    const turn = await project.exec('echo two >a.txt')
    const { projectId } = await local(project)
    await project.api.projects.trust({ projectId, trusted: true })
    const directory = await moveAway(project)
    await project.restart()
    expect((await project.api.projects.list()).missing).toEqual([projectId])

    // Opening it there first makes an empty project, which gives way.
    expect((await project.locate()).session.projectId).not.toBe(projectId)
    await project.api.projects.relocate({ projectId, directory })
    expect(await project.api.projects.list()).toMatchObject({
      projects: [{ id: projectId, name: 'moved', directory, trusted: false }],
      workspaces: [{ name: 'moved', directory, status: 'ready' }],
      missing: [],
    })
    expect((await project.locate()).session.id).toBe(turn.sessionId)
    expect(turn.files).toHaveLength(1)
    expect(await project.api.operations.revert({ id: turn.id })).toMatchObject({
      status: 'applied',
      files: [{ path: 'a.txt' }],
      skipped: [],
    })
    expect(await project.read('a.txt')).toBe('one\n')
  },
)

test('its worktrees work again, those inside it too, and an earlier removal can be undone', async ({ project }) => {
  await project.write('.gitignore', 'inner/\n')
  await project.repo()
  await project.git('worktree', 'add', '-q', 'inner')
  const [kept, gone] = [await create(project, { name: 'kept' }), await create(project, { name: 'gone' })]
  await list(project)
  await commitIn(project, gone.directory, { 'done.txt': 'd\n' }, 'unmerged')
  await remove(project, gone.directory)
  const { id: workspaceId, projectId } = await local(project)
  const directory = await moveAway(project)

  await project.api.projects.relocate({ projectId, directory })
  await project.api.operations.undo({ workspaceId })
  const worktrees = await list(project)
  expect(worktrees.map((it) => it.directory).toSorted()).toEqual([
    gone.directory,
    kept.directory,
    join(directory, 'inner'),
  ])
  for (const worktree of worktrees) {
    expect(worktree.status).toBe('ready')
    expect(await project.git('-C', worktree.directory, 'status', '--short')).toBe('')
  }
  expect(await project.git('-C', gone.directory, 'log', '-1', '--format=%s')).toBe('unmerged')
  await remove(project, kept.directory)
  expect(await project.git('branch', '--list', 'pleach/kept')).toBe('')
})

test('a copy, another repository, a subfolder and a folder with work of its own are refused', async ({ project }) => {
  await project.write('src/a.txt', 'a\n')
  await project.repo()
  const { projectId } = await create(project)
  const relocate = (directory: string) => project.api.projects.relocate({ projectId, directory })
  const old = project.directory
  await cp(old, join(project.beside, 'copy'), { recursive: true })
  await expect(relocate(join(project.beside, 'copy'))).rejects.toThrow('it is still in')

  const moved = await moveAway(project)
  await expect(relocate(await otherRepository(project, 'other', {}))).rejects.toThrow('it is another one')
  await expect(relocate(join(moved, 'src'))).rejects.toThrow('Pick the folder that holds .git')
  await expect(relocate(join(moved, 'nowhere'))).rejects.toMatchObject({ code: 'NotFoundError' })
  const { sessionId } = await project.exec('touch new.txt')
  await expect(relocate(moved)).rejects.toThrow('has work of its own')
  expect((await project.api.projects.list()).projects[0]).toMatchObject({ id: projectId, directory: old })

  await project.api.sessions.delete({ sessionId })
  expect(await relocate(moved)).toMatchObject({ id: projectId, directory: moved })
})

test('while its folder is gone, a turn and a revert fail and leave the history usable', async ({ project }) => {
  await project.write('a.txt', 'one\n')
  await project.repo()
  const turn = await project.exec('echo two >a.txt')
  const { branch, session } = await project.locate()
  const old = project.directory
  const directory = await moveAway(project)
  expect((await project.exec('touch b.txt', { branchId: branch.id })).error).toContain('the folder is gone')
  await expect(project.api.operations.revert({ id: turn.id })).rejects.toThrow('the folder is gone')
  expect(await project.exists(old)).toBe(false)

  await project.api.projects.relocate({ projectId: session.projectId, directory })
  expect(await project.api.operations.revert({ id: turn.id })).toMatchObject({ status: 'applied' })
  expect(await project.read('a.txt')).toBe('one\n')
})
