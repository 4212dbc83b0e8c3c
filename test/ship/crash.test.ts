import { expect } from 'vitest'
import type { KillableProject } from '../crashes/killable-project.ts'
import { test } from '../crashes/killable.ts'
import { commitIn, create } from '../worktrees/worktree-steps.ts'

/** A worktree with a session and one commit to squash, beside a checkout with an edit of its own. */
async function readyToLand(project: KillableProject) {
  for (const name of ['a', 'b']) await project.write(`${name}.txt`, `${name}\n`)
  await project.repo()
  await project.git('config', 'user.name', 'Committer')
  await project.git('config', 'user.email', 'committer@example.invalid')
  await project.start()
  const { id: workspaceId, projectId, directory } = await create(project)
  const { session } = await project.api.sessions.locate({ directory })
  await commitIn(project, directory, { 'a.txt': 'A\n', 'new.txt': 'new\n' }, 'Work')
  await project.write('b.txt', 'mine\n')
  return {
    workspaceId,
    session,
    land: () => project.api.ship.land({ workspaceId, method: 'squash' }),
    /** The commits of main, what is uncommitted there, and whether each operation is undone. */
    async afterRestart(): Promise<unknown[]> {
      await project.start()
      const undone = (await project.api.operations.list({ projectId })).map((operation) => operation.undone)
      return [await project.git('log', '--format=%s'), await project.git('status', '--porcelain'), undone]
    },
  }
}

test('a landing, its undo and its redo are each finished after a kill in the middle', async ({ project }) => {
  const { workspaceId, land, afterRestart } = await readyToLand(project)
  const { operations } = project.api
  await project.killAtGit('update-ref --create-reflog -m pleach: land', land)
  expect([await project.read('a.txt'), await project.git('log', '--format=%s')]).toEqual(['A\n', 'start'])
  expect(await afterRestart()).toEqual(['Work\nstart', ' M b.txt', [false]])

  await project.killAtStep('written', () => operations.undo({ workspaceId }))
  expect(await afterRestart()).toEqual(['start', ' M b.txt', [true]])
  await project.killAtStep('journaled', () => operations.redo({ workspaceId }))
  expect(await afterRestart()).toEqual(['Work\nstart', ' M b.txt', [false]])
})

test('a killed landing is given up, with a notice, over an edit made while the host was down', async ({ project }) => {
  const { session, land, afterRestart } = await readyToLand(project)
  await project.killAtStep('journaled', land)
  await project.write('a.txt', 'typed after the crash\n')
  expect(await afterRestart()).toEqual(['start', ' M a.txt\n M b.txt', []])
  expect(await project.read('a.txt')).toBe('typed after the crash\n')
  expect(await project.api.inbox.list()).toMatchObject([
    { sessionId: session.id, text: expect.stringContaining('would overwrite a.txt') },
  ])
})

test("a kill during a merged branch's commit leaves its change staged, and on offer", async ({ project }) => {
  await readyToLand(project)
  const { api, directory, env } = project
  const { branch, workspaceId } = await api.sessions.locate({ directory })
  const red = await api.turns.spawn({ branchId: branch.id, prompt: '!echo red >a.txt', env })
  await api.turns.wait({ id: red.id })
  await api.operations.merge({ into: branch.id, branches: [red.branch.id] })
  const { plan } = await api.ship.mergedCommits({ workspaceId })
  const commit = () => api.ship.commitMerged({ workspaceId, plan, messages: ['Red'] })
  await project.killAtGit('commit --quiet', commit)
  await project.start()
  expect(await project.git('status', '--short')).toBe('M  a.txt\n M b.txt')
  await commit()
  expect(await project.git('status', '--short')).toBe(' M b.txt')
})
