import { join } from 'node:path'
import { expect } from 'vitest'
import { modelInput, redo, spawn, undo } from '../sessions/story.ts'
import { test, testInOwnHost, type TestProject } from '../support/project.ts'
import { gateIn } from '../worktrees/worktree-steps.ts'
import { collectGarbage, identity, judge, newestInit, setUpRepository, sh } from './judge.ts'

const commit = 'echo agent >a.txt; git commit -qam agent'
const revert = (project: TestProject, { id }: { id: string }, options = {}) =>
  project.api.operations.revert({ id, ...options })
const stash = (name: string): string => `echo ${name} >b.txt; git stash -qm ${name}`
const conflict = (verb: string): string => `git ${verb} idea || true`

test.for([
  ['a commit', '', commit, /branch main moved to \w+, with "agent"/],
  [
    'an amend of staged work',
    'echo s >s.txt; git add s.txt; echo more >>s.txt',
    'git commit -q --amend -m new',
    /staging/,
  ],
  [
    'a hard reset',
    'echo s >s.txt; git add s.txt; echo n >n.txt; git add -N n.txt',
    'git reset -q --hard HEAD~',
    /moved/,
  ],
  ['a commit of a file announced anew', 'git rm -q --cached b.txt; git add -N b.txt', commit, /staging/],
  ['a new branch', '', `git switch -qc work; ${commit}`, /HEAD moved to work/],
  ['a detached commit', '', `git switch -q --detach; ${commit}`, /HEAD moved/],
  ['a renamed branch', 'git branch -qu idea', 'git branch -m main/renamed', /branch main deleted/],
  ['a deleted branch', 'git branch -qu main idea', 'git branch -qD idea', /branch idea deleted/],
  ['tags', 'git tag -am old old', 'git tag -d old; git tag new', /tag old deleted/],
  ['a stash', 'echo mine >b.txt; echo new >u.txt', 'git stash -qu', /stash .* added/],
  ['a dropped stash', ['x', 'y', 'z'].map(stash).join(';'), 'git stash drop -q stash@{1}', /"On main: y" dropped/],
  ['a cleared stash', ['x', 'y'].map(stash).join(';'), 'git stash clear', /dropped/],
  ['a merge that stops', '', conflict('merge'), /merge under way/],
  ['a rebase that stops', '', conflict('rebase'), /rebase under way/],
  ['an aborted cherry-pick', conflict('cherry-pick'), 'git cherry-pick --abort', /no longer under way/],
  [
    'a finished rebase',
    conflict('rebase'),
    'echo both >a.txt; git add .; GIT_EDITOR=true git rebase --continue',
    /no longer/,
  ],
  [
    'an odd name',
    '',
    String.raw`touch "$(printf 'caf\351 \n*')"; git add .; rm caf*; git rm -q --cached b.txt`,
    /2 files/,
  ],
] as const)('%s is listed, and is reverted and restored after a gc', async ([, before, line, listed], { project }) => {
  await setUpRepository(project)
  await sh(project, before)
  const start = await judge(project)
  const turn = await project.exec(`set -e; ${line}`)
  expect(turn.git.join('\n')).toMatch(listed)
  const end = await judge(project)
  await collectGarbage(project)
  expect((await revert(project, turn, { dryRun: true })).git).not.toEqual([])
  expect(await revert(project, turn)).toMatchObject({ status: 'applied', skipped: [] })
  expect(await judge(project)).toEqual(start)
  await collectGarbage(project)
  await undo(project)
  expect(await judge(project)).toEqual(end)
})

test('a first commit, a stash and a cherry-pick go back with SHA-256, and a reftable where git has them', async ({
  project,
}) => {
  await sh(project, `${newestInit}; ${identity}; echo a >a.txt`)
  const states = [await judge(project)]
  const lines = ['git add .; git commit -qm first', `git switch -qc idea; ${commit}; git switch -q main`]
  for (const line of [
    ...lines,
    'echo s >a.txt; git stash -q; echo m >a.txt; git commit -qam m',
    conflict('cherry-pick'),
  ]) {
    await project.exec(line)
    states.push(await judge(project))
  }
  for (const state of states.slice(0, -1).toReversed())
    await undo(project).then(async () => expect(await judge(project)).toEqual(state))
  for (const state of states.slice(1)) await redo(project).then(async () => expect(await judge(project)).toEqual(state))
})

test.for([
  ['built on', 'echo mine >b.txt; git commit -qam mine', 'changed since'],
  [
    'pushed',
    'git init -q --bare ../origin; git remote add origin ../origin; git push -q origin main',
    'pushed to origin/main',
  ],
  ['branched from', 'git branch release', 'part of release'],
] as const)('a commit that was %s stays, its changes go, and both are told', async ([, line, cause], { project }) => {
  await setUpRepository(project)
  const turn = await project.exec(commit)
  await sh(project, line)
  const head = await project.git('rev-parse', 'HEAD')
  const { skipped } = await revert(project, turn)
  expect(skipped).toEqual([{ path: 'git: branch main', reason: expect.stringContaining(cause) }])
  expect([await project.git('rev-parse', 'HEAD'), await project.git('status', '-s')]).toEqual([head, ' M a.txt'])
  expect([await project.read('a.txt'), await modelInput(project)]).toEqual(['second\n', expect.stringContaining(cause)])
})

test('a pull goes back, since the turn made none of its commits', async ({ project }) => {
  await setUpRepository(project)
  await sh(project, 'git clone -q . ../origin; git remote add origin ../origin; git reset -q --hard HEAD~')
  const start = await judge(project)
  await revert(project, await project.exec('git pull -q origin main'))
  expect(await judge(project)).toEqual(start)
})

const addRemote = 'git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q origin'
const push = (name: string): string => `git push -q origin ${name}`

test.for([
  [
    'a fast-forward to its own work',
    `git switch -qc f; ${commit}; git switch -q main; git merge -q f; git branch -qd f`,
    'main',
  ],
  ['a renamed branch', `git switch -qc f; ${commit}; git branch -m g`, 'g'],
  ['a commit moved to a new branch', `${commit}; git branch g; git reset -q --hard HEAD~`, 'g'],
] as const)('%s goes back, but stays once it is pushed', async ([, line, branch], { project }) => {
  await setUpRepository(project)
  await sh(project, addRemote)
  const start = await judge(project)
  const turn = await project.exec(`set -e; ${line}`)
  await revert(project, turn)
  expect(await judge(project)).toEqual(start)
  await undo(project)
  await sh(project, push(branch))
  expect((await revert(project, turn)).skipped).toEqual([
    { path: `git: branch ${branch}`, reason: expect.stringContaining(`pushed to origin/${branch}`) },
  ])
  expect(await project.git('log', '-1', '--format=%s', branch)).toBe('agent')
})

test.for(['git merge -q origin/main', 'git rebase -q origin/main', 'git switch -q idea'])(
  'what `%s` only took from a remote goes back',
  async (line, { project }) => {
    await setUpRepository(project)
    await sh(project, `${addRemote}; git reset -q --hard HEAD~; git branch -qD idea`)
    const start = await judge(project)
    expect((await revert(project, await project.exec(line))).skipped).toEqual([])
    expect((await judge(project)).files).toEqual(start.files)
    expect(await project.git('branch', '--format=%(refname:short) %(subject)')).toBe('main first')
  },
)

test('a rebase is named as one, and not after the commits of the user', async ({ project }) => {
  await setUpRepository(project)
  await sh(project, `${addRemote}; git reset -q --hard HEAD~; echo mine >b.txt; git commit -qam mine`)
  const turn = await project.exec('touch c.txt; git add .; git commit -qm agent; git pull -q --rebase origin main')
  expect(turn.git).toEqual([expect.stringMatching(/, with "agent", and a rebase$/)])
})

test('a rewind keeps a pushed release with its tag, and takes back what came after', async ({ project }) => {
  await setUpRepository(project)
  await sh(project, addRemote)
  const first = await project.exec('true')
  await project.exec(`${commit}; git tag -am v1 v1; ${push('main v1')}`)
  await project.exec('echo later >b.txt; git commit -qam later; git tag v2')
  const end = await judge(project)
  const { skipped } = await project.api.operations.rewind({ id: first.id })
  expect(skipped.map(({ path }) => path)).toEqual(['git: branch main', 'git: tag v1'])
  expect([await project.git('describe'), await project.git('tag')]).toEqual(['v1', 'v1'])
  expect(await project.git('status', '-s')).toBe(' M a.txt')
  await undo(project)
  expect(await judge(project)).toEqual(end)
})

test('what the user stages later stays staged', async ({ project }) => {
  await setUpRepository(project)
  const turn = await project.exec(commit)
  await sh(project, 'echo mine >b.txt; git add b.txt')
  await revert(project, turn)
  expect(await project.git('log', '-1', '--format=%s')).toBe('second')
  expect(await project.git('status', '-s')).toBe('M  b.txt')
})

test('a turn gets no ref that the user or another worktree moved while it ran', async ({ project }) => {
  await setUpRepository(project)
  const other = join(project.beside, 'other')
  await sh(project, `git branch old; git worktree add -q '${other}' idea`)
  const gate = gateIn(project, 'turn')
  const running = project.exec(`git tag own; ${commit}; ${gate.command}`)
  await expect.poll(gate.isReached).toBe(true)
  await sh(project, `git commit -q --allow-empty -m theirs; ${stash('theirs')}`, other)
  await sh(project, 'git commit -q --allow-empty -m mine; git tag v1; git branch new; git branch -qD old')
  await gate.open()
  const turn = await running
  expect(turn.git).toEqual([expect.stringContaining('tag own made')])
  const refs = await project.git('for-each-ref', 'refs/heads', 'refs/stash', 'refs/tags/v1')
  await revert(project, turn)
  expect(await project.git('for-each-ref', 'refs/heads', 'refs/stash', 'refs/tags')).toBe(refs)
})

test('a rewind takes back the commits of several turns, and its undo brings them again', async ({ project }) => {
  await setUpRepository(project)
  const first = await project.exec('echo one >one.txt')
  const start = await judge(project)
  await project.exec('git add .; git commit -qm one')
  await project.exec(`git switch -qc work; ${commit}`)
  const end = await judge(project)
  await project.api.operations.rewind({ id: first.id })
  expect(await judge(project)).toEqual(start)
  await project.exec('git tag later')
  await project.api.operations.undo({ id: (await project.api.operations.list(await projectOf(project)))[1]!.id })
  expect(await judge(project)).toEqual(end)
})

async function projectOf(project: TestProject) {
  return { projectId: (await project.locate()).session.projectId }
}

test("a fork's revert leaves its parent's branch, and a sub-agent's takes back its own commit", async ({ project }) => {
  await setUpRepository(project)
  const turn = await project.exec(commit)
  const { branchId } = await project.api.branches.fork({ commitId: turn.id })
  const head = await project.git('rev-parse', 'main')
  expect((await revert(project, turn, { branchId })).skipped).toMatchObject([{ path: 'git' }])
  const red = await spawn(project, 'red', 'echo red >b.txt; git commit -qam red')
  await project.api.worktrees.remove({ directory: red.directory, askedFrom: (await project.locate()).workspaceId })
  await revert(project, red)
  expect([await project.git('rev-parse', 'main'), await project.git('rev-parse', red.branch)]).toEqual([head, head])
  expect(await project.git('-C', red.directory, 'status', '-s')).toBe('')
})

test('a commit after the preview renews it, and a locked index fails a revert whole', async ({ project }) => {
  await setUpRepository(project)
  const turn = await project.exec(commit)
  const [{ plan }, end] = [await revert(project, turn, { dryRun: true }), await judge(project)]
  await project.write('.git/index.lock', '')
  await expect(revert(project, turn, { plan })).rejects.toThrow('index.lock')
  expect(await judge(project)).toEqual(end)
  await sh(project, 'rm .git/index.lock; git commit -q --allow-empty -m mine')
  expect(await revert(project, turn, { plan })).toMatchObject({ status: 'stale', git: [] })
})

testInOwnHost('what git was made to keep goes with the session', async ({ project }) => {
  await setUpRepository(project)
  const { sessionId } = await project.exec('git branch -qD idea')
  expect(await project.git('for-each-ref', 'refs/pleach')).not.toBe('')
  await project.api.sessions.delete({ sessionId })
  expect(await project.git('for-each-ref', 'refs/pleach')).toBe('')
})
