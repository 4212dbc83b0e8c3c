import { expect } from 'vitest'
import { test } from '../support/project.ts'
import { create, gateIn, remove, writeScript } from '../worktrees/worktree-steps.ts'
import { at, repositoryWithWorktree } from './repository.ts'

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

test("a landing is never taken for part of an agent's turn", async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await tree.commit('Work', { 'a.txt': 'A\n' })
  const gate = gateIn(project, 'turn')
  const turn = project.exec(gate.command)
  await expect.poll(gate.isReached).toBe(true)

  const landing = { workspaceId: tree.workspaceId, method: 'merge' } as const
  await expect(project.api.ship.land(landing)).rejects.toMatchObject({ code: 'BusyError' })
  await gate.open()
  expect((await turn).files).toEqual([])
  await project.api.ship.land(landing)
  expect(await main.read('a.txt')).toBe('A\n')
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

test('a second squash has its own title, and leaves what others did to the first', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const squash = { workspaceId: tree.workspaceId, method: 'squash' } as const
  await tree.commit('First', { 'a.txt': 'first\n', 'unwanted.txt': 'x\n' })
  await project.api.ship.land(squash)
  expect(await project.api.ship.status(at(tree))).toMatchObject({ ahead: 0, behind: 1 })
  await main.git('rm', '-q', 'unwanted.txt')
  await main.commit('Teammate', { 'b.txt': 'B\n' })

  await tree.commit('Second', { 'a.txt': 'second\n' })
  await project.api.ship.land(squash)
  expect(await main.git('log', '-1', '--format=%B')).toBe('Second')
  expect(await main.git('show', '--name-status', '--format=')).toBe('M\ta.txt')

  await main.commit('Later', { 'a.txt': 'later\n' })
  await project.api.ship.update(at(tree))
  expect(await tree.git('diff', 'main')).toBe('')
  expect(await tree.git('rev-parse', 'HEAD^2')).toBe(await main.git('rev-parse', 'HEAD'))
  expect(await project.api.ship.status(at(tree))).toMatchObject({ ahead: 0, behind: 0, merging: false })
  await tree.commit('Third', { 'a.txt': 'third\n' })
  await project.api.ship.land(squash)
  expect(await main.git('log', '--format=%s')).toBe('Third\nLater\nSecond\nTeammate\nFirst\nstart')
})

test('nothing is done once the branch or its base is no longer as it was shown', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { ship } = project.api
  await tree.commit('Shown', { 'a.txt': 'A\n' })
  await tree.write('c.txt', 'C\n')
  for (const place of [main, tree]) {
    const seen = { ...at(tree), shown: (await ship.status(at(tree))).shown }
    await place.commit('Unseen', { 'b.txt': `${place.branch}\n` })
    const refusal = `${place.branch} has moved since this was shown`
    await expect(ship.land({ ...seen, method: 'merge' })).rejects.toThrow(refusal)
    await expect(ship.update(seen)).rejects.toThrow(refusal)
    await expect(ship.push(seen)).rejects.toThrow(refusal)
    if (place === tree) await expect(ship.commit({ ...seen, files: ['c.txt'], message: 'C' })).rejects.toThrow(refusal)
  }
  expect(await main.git('log', '--format=%s')).toBe('Unseen\nstart')
  expect(await tree.git('log', '--format=%s')).toBe('Unseen\nShown\nstart')
})

test("a landing runs the post-merge hook in the base's checkout, and reports its failure", async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await tree.commit('Work', { 'a.txt': 'A\n' })
  await writeScript(project, '.git/hooks/post-merge', 'echo "install $(git diff --name-only ORIG_HEAD HEAD)"; exit 1')
  expect((await project.api.ship.land({ ...at(tree), method: 'merge' })).text).toMatch(/^Landed[^]*install a\.txt$/)
  expect(await main.read('a.txt')).toBe('A\n')
})

test('a renamed branch stays the base of the worktrees that were started from it', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { ship } = project.api
  const child = await create(project, { base: tree.branch })
  await expect(ship.rename({ ...at(tree), name: 'two words' })).rejects.toThrow('no branch named "two words"')
  await expect(ship.rename({ ...at(tree), name: 'main' })).rejects.toThrow('already exists')
  await ship.rename({ ...at(tree), name: 'fix/prices' })
  expect(await ship.status(at(tree))).toMatchObject({ branch: 'fix/prices', base: 'main' })
  expect((await ship.status({ workspaceId: child.id })).base).toBe('fix/prices')
  await remove(project, tree.directory)
  expect(await main.git('branch', '--list', 'fix/*')).toBe('')
})

test("a session that goes on after its worktree's removal lands only its own changes", async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { mainBranchId: branchId } = await project.api.sessions.create(at(tree))
  await main.write('.git/info/exclude', '.env\n')
  await project.exec('echo first >first.txt; echo KEY=edited >.env', { branchId })
  await project.api.ship.commit({ ...at(tree), files: ['first.txt'], message: 'First' })
  await project.api.ship.land({ ...at(tree), method: 'merge' })
  await project.api.worktrees.remove({ directory: tree.directory, askedFrom: main.workspaceId })
  await main.commit('A teammate', { 'teammate.txt': 'theirs\n' })

  await project.exec('echo second >second.txt', { branchId })
  expect([await tree.git('log', '-1', '--format=%s'), await tree.read('.env')]).toEqual(['First', 'KEY=edited\n'])
  const { files } = await project.api.ship.status(at(tree))
  expect(files.map(({ path }) => path)).toEqual(['second.txt'])
  await project.api.ship.commit({ ...at(tree), files: ['second.txt'], message: 'Second' })
  await project.api.ship.land({ ...at(tree), method: 'merge' })
  expect([await main.read('teammate.txt'), await main.read('second.txt')]).toEqual(['theirs\n', 'second\n'])
})
