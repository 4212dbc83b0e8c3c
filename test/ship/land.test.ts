import { expect } from 'vitest'
import { test } from '../support/project.ts'
import { collectGarbage, gateIn, writeScript } from '../worktrees/worktree-steps.ts'
import { repositoryWithWorktree } from './repository.ts'

test.for([
  { method: 'merge', parents: 2, subject: /^Merge branch/ },
  { method: 'squash', parents: 1, subject: /^One$/ },
] as const)(
  'a $method keeps staged, unstaged and untracked work',
  async ({ method, parents, subject }, { project }) => {
    const { main, tree } = await repositoryWithWorktree(project)
    const { workspaceId } = tree
    await tree.commit('One', { 'a.txt': 'A\n' })
    await tree.commit('Two', { 'deep/new.txt': 'new\n' })
    await tree.write('unfinished.txt', 'later\n')
    await main.commit('Meanwhile', { 'other.txt': 'other\n' })
    await main.write('b.txt', 'staged\n')
    await main.git('add', 'b.txt')
    await main.write('c.txt', 'unstaged\n')
    await main.write('scratch.txt', 'untracked\n')
    expect(await project.api.ship.status({ workspaceId })).toMatchObject({ base: 'main', ahead: 2, behind: 1 })

    expect((await project.api.ship.land({ workspaceId, method })).text).toContain('not landed: unfinished.txt')
    expect(await main.read('a.txt')).toBe('A\n')
    expect(await main.git('status', '--porcelain')).toBe('M  b.txt\n M c.txt\n?? scratch.txt')
    expect((await main.git('log', '-1', '--format=%P')).split(' ')).toHaveLength(parents)
    expect(await main.git('log', '-1', '--format=%s')).toMatch(subject)
    await expect(project.api.ship.land({ workspaceId, method })).rejects.toMatchObject({ code: 'NothingToDoError' })
  },
)

test('a landing that would overwrite an edit or an ignored file changes nothing', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await tree.commit('Theirs', { 'a.txt': 'theirs\n', '.env': 'theirs\n', 'cache/file': 'theirs\n' })
  await project.write('.git/info/exclude', '.env\ncache\n')
  for (const path of ['a.txt', '.env', 'cache']) await main.write(path, 'mine\n')

  const landing = project.api.ship.land({ workspaceId: tree.workspaceId, method: 'merge' })
  await expect(landing).rejects.toThrow('would overwrite a.txt, .env, cache')
  for (const path of ['a.txt', '.env', 'cache']) expect(await main.read(path)).toBe('mine\n')
  expect(await main.git('log', '--format=%s')).toBe('start')
})

test('a branch lands on a base that is checked out nowhere', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await main.git('switch', '-q', '-c', 'elsewhere')
  await main.commit('Elsewhere', { 'b.txt': 'B\n' })
  await tree.commit('Work', { 'a.txt': 'A\n' })

  await project.api.ship.land({ workspaceId: tree.workspaceId, method: 'squash' })
  expect(await main.git('log', '--format=%s', 'main')).toBe('Work\nstart')
  expect(await main.read('a.txt')).toBe('a\n')
})

test('a conflict stops the landing, and is resolved in the worktree through an update', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { workspaceId } = tree
  const { ship } = project.api
  await tree.commit('Work', { 'a.txt': 'work\n' })
  await main.commit('Main', { 'a.txt': 'main\n', 'b.txt': 'B\n' })
  await tree.write('c.txt', 'uncommitted\n')
  await expect(ship.land({ workspaceId, method: 'merge' })).rejects.toThrow('conflict in a.txt')

  await ship.update({ workspaceId })
  await ship.abortUpdate({ workspaceId })
  expect(await tree.git('status', '--porcelain')).toBe(' M c.txt')

  expect((await ship.update({ workspaceId })).text).toContain('conflicts in a.txt')
  expect(await ship.status({ workspaceId })).toMatchObject({ merging: true, conflicts: ['a.txt'] })
  const files = ['a.txt']
  const message = await ship.suggestMessage({ workspaceId, files })
  await expect(ship.commit({ workspaceId, files, message })).rejects.toThrow('still in conflict')
  await tree.write('a.txt', 'both\n')
  await ship.commit({ workspaceId, files, message })

  await ship.land({ workspaceId, method: 'merge' })
  expect(await main.git('log', '-1', '--format=%s')).toBe(`Merge branch 'main' into ${tree.branch}`)
  expect(await main.read('a.txt')).toBe('both\n')
  expect(await tree.git('status', '--porcelain')).toBe(' M c.txt')
})

test('an update keeps uncommitted work, and refuses to overwrite it', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { workspaceId } = tree
  await tree.write('a.txt', 'mine\n')
  await main.commit('Apart', { 'b.txt': 'B\n' })
  await project.api.ship.update({ workspaceId })
  expect(await tree.read('b.txt')).toBe('B\n')

  await main.commit('In the way', { 'a.txt': 'A\n' })
  await expect(project.api.ship.update({ workspaceId })).rejects.toThrow('would overwrite a.txt')
  expect(await tree.read('a.txt')).toBe('mine\n')
})

test("a landing is never taken for part of an agent's turn", async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await tree.commit('Work', { 'a.txt': 'A\n' })
  const turn = project.exec('touch ../started; until [ -e ../go ]; do sleep 0.1; done')
  await expect.poll(() => project.exists('../started')).toBe(true)

  const landing = { workspaceId: tree.workspaceId, method: 'merge' } as const
  await expect(project.api.ship.land(landing)).rejects.toMatchObject({ code: 'BusyError' })
  await project.write('../go', '')
  expect((await turn).files).toEqual([])
  await project.api.ship.land(landing)
  expect(await main.read('a.txt')).toBe('A\n')
})

test('aborting an update saves the edits that git drops', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { workspaceId } = tree
  await tree.commit('Work', { 'a.txt': 'work\n' })
  await main.commit('Main', { 'a.txt': 'main\n' })
  await project.api.ship.update({ workspaceId })
  await tree.write('a.txt', 'an hour of resolving\n')
  const { text } = await project.api.ship.abortUpdate({ workspaceId })
  expect(await tree.read('a.txt')).toBe('work\n')

  await collectGarbage(project)
  await tree.git(.../git (restore .*) FILE/.exec(text)![1]!.split(' '), 'a.txt')
  expect(await tree.read('a.txt')).toBe('an hour of resolving\n')
})

test('an update that is resolved to no change at all can still be committed', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { workspaceId } = tree
  const commit = () => project.api.ship.commit({ workspaceId, files: [], message: 'Keep ours' })
  await tree.commit('Work', { 'a.txt': 'work\n' })
  await main.commit('Main', { 'a.txt': 'main\n' })
  await expect(commit()).rejects.toMatchObject({ code: 'InvalidInputError' })
  await project.api.ship.update({ workspaceId })
  await tree.git('checkout', 'HEAD', '--', 'a.txt')
  await commit()
  expect(await project.api.ship.status({ workspaceId })).toMatchObject({ merging: false, behind: 0 })
})

test('a landing that is cancelled in its hook does not land', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await tree.commit('Work', { 'a.txt': 'A\n' })
  const gate = gateIn(project, 'gate')
  await writeScript(project, '.git/hooks/commit-msg', gate.command)
  const stop = new AbortController()
  const landing = project.api.ship.land({ workspaceId: tree.workspaceId, method: 'squash' }, { signal: stop.signal })
  await expect.poll(gate.isReached).toBe(true)
  stop.abort()
  await Promise.all([gate.open(), expect(landing).rejects.toThrow('stopped')])
  expect([await main.git('log', '--format=%s'), await main.read('a.txt')]).toEqual(['start', 'a\n'])
})
