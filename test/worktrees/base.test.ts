import { join } from 'node:path'
import { expect } from 'vitest'
import { test, type TestProject } from '../support/project.ts'
import { commitIn, create, otherRepository, reset } from './worktree-steps.ts'

/** A clone on main, whose origin also has `develop`, one commit further. */
async function cloneWithDevelop(project: TestProject): Promise<string> {
  const origin = await otherRepository(project, 'origin', { 'a.txt': 'a\n' })
  await project.git('-C', origin, 'switch', '-q', '-c', 'develop')
  await commitIn(project, origin, { 'develop.txt': 'd\n' }, 'Develop')
  await project.git('clone', '-q', '-b', 'main', origin, '.')
  await project.git('config', 'user.name', 'Committer')
  await project.git('config', 'user.email', 'committer@example.invalid')
  return origin
}

test('a worktree lands on the branch that it was started from, and a reset keeps what landed', async ({ project }) => {
  const origin = await cloneWithDevelop(project)
  await project.git('branch', 'develop', 'origin/develop')
  const { id: workspaceId, directory } = await create(project, { base: 'develop' })
  await commitIn(project, origin, { 'early.txt': 'e\n' }, 'Early')
  await reset(project, directory)
  expect(await project.git('-C', directory, 'log', '--format=%s')).toBe('Early\nDevelop\nstart')

  await commitIn(project, directory, { 'work.txt': 'w\n' }, 'Work')
  await project.api.ship.land({ workspaceId, method: 'merge' })
  expect(await project.git('log', '--format=%s', 'develop')).toBe('Work\nEarly\nDevelop\nstart')
  expect(await project.git('log', '--format=%s', 'main')).toBe('start')

  await commitIn(project, origin, { 'late.txt': 'l\n' }, 'Late')
  await reset(project, directory)
  expect(await project.read(join(directory, 'work.txt'))).toBe('w\n')
})

test.for(['missing', 'behind'])(
  "a squash holds none of the remote's commits where the local base is %s",
  async (local, { project }) => {
    await cloneWithDevelop(project)
    if (local === 'behind') await project.git('branch', 'develop', 'main')
    const { id: workspaceId, directory } = await create(project, { base: 'origin/develop' })
    await commitIn(project, directory, { 'work.txt': 'w\n' }, 'Work')
    expect(await project.api.ship.status({ workspaceId })).toMatchObject({ base: 'develop', ahead: 1, behind: 0 })
    await project.api.ship.land({ workspaceId, method: 'squash' })
    expect(await project.git('log', '--format=%B', 'origin/develop..develop')).toBe('Work')
    expect(await project.git('rev-parse', 'develop~')).toBe(await project.git('rev-parse', 'origin/develop'))
  },
)

test("a fork's worktree has its parent's base, or the branch of its parent's checkout", async ({ project }) => {
  await cloneWithDevelop(project)
  await project.git('switch', '-q', 'develop')
  const worktree = await create(project)
  const forks: string[] = []
  for (const directory of [worktree.directory, project.directory]) {
    const { branch } = await project.locate({ directory })
    const turn = await project.exec('touch one', { branchId: branch.id })
    const fork = await project.api.branches.fork({ commitId: turn.id, branchId: branch.id })
    forks.push((await project.locate({ directory: fork.directory })).workspaceId)
  }
  await project.git('switch', '-q', 'main')
  for (const workspaceId of forks) expect((await project.api.ship.status({ workspaceId })).base).toBe('develop')
})
