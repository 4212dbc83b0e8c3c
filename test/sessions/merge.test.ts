import { expect, vi } from 'vitest'
import { testInOwnHost } from '../support/project.ts'
import { branchesOf, merge, modelInput, redo, script, spawn, test, undo } from './story.ts'

test('two sub-agents merge as one commit, and the next turn knows what they did', async ({ project, model }) => {
  await project.repo()
  const prior = await project.run(script('Ready.'))
  const [red, blue] = await Promise.all([
    spawn(project, 'red', script(['write', { path: 'red.txt', content: 'red\n' }], 'I chose crimson.')),
    spawn(project, 'blue', script(['write', { path: 'blue.txt', content: 'blue\n' }], 'I chose navy.')),
  ])
  expect(red.branch).toMatch(/^pleach\/sub_[0-9a-f]+_red_[0-9a-f]+$/)
  expect(JSON.stringify(model.requests.at(-1))).not.toContain('Ready.')
  expect((await project.locate()).branch.headId).toBe(prior.id)

  const merged = await merge(project, [red.branch, 'blue'])
  expect(merged.parentIds).toEqual([prior.id, red.id, blue.id])
  expect([await project.read('red.txt'), await project.read('blue.txt')]).toEqual(['red\n', 'blue\n'])
  await vi.waitFor(async () => expect((await project.api.commits.get({ id: merged.id! })).text).toBe('Done.'), 60_000)
  await project.run(script('Noted.'))
  expect(JSON.stringify(model.requests.at(-1))).toMatch(/Reply: I chose crimson.*Reply: I chose navy/)
})

test("a sub-agent starts with its parent's uncommitted files, and those are the merge's base", async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.write('gone.txt', 'g\n')
  await project.repo()
  await project.exec('rm gone.txt')
  await project.write('a.txt', 'dirty\n')
  await project.write('new.txt', 'n\n')
  const task = await spawn(project, 'task', 'cat *.txt >seen; echo x >a.txt')
  expect(await project.read(`${task.directory}/seen`)).toBe('dirty\nn\n')
  await merge(project, ['task'])
  expect(await project.read('a.txt')).toBe('x\n')
})

test('a merge keeps local edits and follows a rename; one undo takes back its files and context and returns the worktree', async ({
  project,
}) => {
  await project.write('old.txt', '1\n2\n3\n4\n5\n6\n7\n8\n')
  await project.repo()
  const task = await spawn(project, 'task', 'sed -i.bak s/1/one/ old.txt; rm old.txt.bak')
  await project.write(`${task.directory}/by-hand.txt`, 'h\n')
  await project.exec('mv old.txt new.txt')
  await project.write('new.txt', '1\n2\n3\n4\n5\n6\n7\n9\n')
  await merge(project, ['task'])
  expect(await project.read('new.txt')).toBe('one\n2\n3\n4\n5\n6\n7\n9\n')
  expect([await project.exists('by-hand.txt'), await project.exists(task.directory)]).toEqual([true, false])
  expect((await branchesOf(project))[1]).toMatchObject({ status: 'merged', workspaceId: null })

  await undo(project)
  expect(await project.read('new.txt')).toBe('1\n2\n3\n4\n5\n6\n7\n9\n')
  expect(await project.read(`${task.directory}/by-hand.txt`)).toBe('h\n')
  expect(await modelInput(project)).not.toContain('s/1/one/')
  expect((await branchesOf(project))[1]!.status).toBe('done')

  await redo(project)
  expect(await project.exists(task.directory)).toBe(false)
  await undo(project)
  await merge(project, ['task'])
  expect(await project.read('new.txt')).toContain('one')
  expect(await modelInput(project)).toContain('s/1/one/')
})

test('a conflict between branches is forecast, and writes nothing until it is resolved', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const red = await spawn(project, 'red', 'echo red >a.txt; echo r >r.txt')
  const blue = await spawn(project, 'blue', 'echo blue >a.txt')
  const clashes = async () => (await project.api.sessions.get({ sessionId: red.sessionId })).clashes
  await vi.waitFor(
    async () =>
      expect(await clashes()).toEqual([{ branchId: blue.branchId, otherBranchId: red.branchId, paths: ['a.txt'] }]),
    60_000,
  )

  expect(await merge(project, ['red', 'blue'])).toMatchObject({ status: 'conflict', conflicts: [{ path: 'a.txt' }] })
  expect([await project.read('a.txt'), await project.exists('r.txt')]).toEqual(['a\n', false])
  await merge(project, ['red', 'blue'], { resolutions: { 'a.txt': { text: 'purple\n' } } })
  expect([await project.read('a.txt'), await project.exists('r.txt')]).toEqual(['purple\n', true])
  expect(await clashes()).toEqual([])
})

test('merging again brings only new work, in either direction', async ({ project }) => {
  await project.repo()
  const base = await project.exec('echo 0 >a.txt')
  const fork = await project.api.branches.fork({ commitId: base.id })
  await project.exec('echo fork >a.txt', { branchId: fork.branchId })
  await merge(project, [fork.branch])
  expect(await merge(project, [fork.branch])).toMatchObject({ id: null, files: [] })

  await project.exec('echo main >a.txt')
  await project.exec('echo f >f.txt', { branchId: fork.branchId })
  const again = await merge(project, [fork.branch])
  expect(again.files.map(({ path }) => path)).toEqual(['f.txt'])
  expect(again.carried[0]!.context).not.toContain('echo fork')
  const back = await project.api.operations.merge({ into: fork.branchId, branches: ['main'] })
  expect(back.files.map(({ path }) => path)).toEqual(['a.txt'])
  expect(await project.read(`${fork.directory}/a.txt`)).toBe('main\n')
})

test('files and context can be merged apart, and the context edited', async ({ project }) => {
  const task = await spawn(project, 'task', 'echo t >t.txt')
  await merge(project, ['task'], { only: 'context', context: { [task.branchId]: 'In my own words.' } })
  expect([await project.exists('t.txt'), await project.exists(task.directory)]).toEqual([false, true])
  await merge(project, ['task'], { only: 'files' })
  expect(await project.exists('t.txt')).toBe(true)
  expect(await modelInput(project)).toContain('In my own words.')
  expect(await modelInput(project)).not.toContain('echo t')
})

test('a fork has the files and conversation of its turn', async ({ project }) => {
  await project.repo()
  const first = await project.exec('echo 1 >a.txt')
  await project.exec('echo 2 >a.txt')
  const fork = await project.api.branches.fork({ commitId: first.id })
  expect([await project.read(`${fork.directory}/a.txt`), await project.read('a.txt')]).toEqual(['1\n', '2\n'])
  expect((await project.api.branches.transcript({ branchId: fork.branchId })).commits.at(-1)!.id).toBe(first.id)
})

test('a repository without a commit stays without one', async ({ project }) => {
  await project.git('init', '-q')
  await project.write('a.txt', 'a\n')
  await spawn(project, 'task', 'echo b >>a.txt', { merge: true })
  expect(await project.read('a.txt')).toBe('a\nb\n')
  expect(await project.git('for-each-ref')).toBe('')
})

testInOwnHost(
  'a discarded sub-agent stays mergeable after clean-up, and a merged one can be talked to again',
  async ({ project }) => {
    await project.repo()
    const task = await spawn(project, 'task', 'echo t >t.txt')
    await project.write(`${task.directory}/by-hand.txt`, 'h\n')
    await project.api.branches.discard({ branchId: task.branchId })
    await project.restart()
    await project.api.storage.clean()
    await merge(project, ['task'])
    expect(await project.read('by-hand.txt')).toBe('h\n')
    expect((await project.exec('cat t.txt; echo u >u.txt', { branchId: task.branchId })).text).toContain('t\n')
    expect((await merge(project, ['task'])).files.map(({ path }) => path)).toEqual(['u.txt'])
  },
)

test("the check command runs on the merged result, away from the user's folder", async ({ project }) => {
  await project.repo()
  const { session, branch } = await project.locate()
  await project.api.projects.saveSettings({
    projectId: session.projectId,
    settings: { checkCommand: 'touch litter; cat m.txt t.txt' },
  })
  const task = await spawn(project, 'task', 'echo task >t.txt')
  await project.write('m.txt', 'main\n')
  expect(await project.api.operations.checkMerge({ into: branch.id, branches: ['task'] })).toMatchObject({
    passed: true,
    output: expect.stringContaining('main\ntask'),
  })
  expect((await project.api.branches.check({ branchId: task.branchId })).passed).toBe(false)
  expect([await project.exists('litter'), await project.exists('t.txt')]).toEqual([false, false])
  expect(await project.api.worktrees.list({ projectId: session.projectId })).toHaveLength(1)
})

test("an agent resolves conflicts away from the user's folder", async ({ project, model: _model }) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const task = await spawn(project, 'task', 'echo theirs >a.txt')
  await project.write('a.txt', 'ours\n')
  const context = {
    [task.branchId]: script(['read', { path: 'a.txt' }], ['write', { path: 'a.txt', content: 'both\n' }]),
  }
  const { resolutions } = await project.api.operations.resolveWithAgent({
    into: (await project.locate()).branch.id,
    branches: ['task'],
    context,
  })
  expect(await project.read('a.txt')).toBe('ours\n')
  await merge(project, ['task'], { resolutions })
  expect(await project.read('a.txt')).toBe('both\n')
})

testInOwnHost(
  'a sub-agent merges after old backups have expired, also into a branch that was rewound',
  async ({ project }) => {
    await project.write('a.txt', '1\n2\n3\n')
    await project.repo()
    const fork = await project.exec('echo fork >fork.txt')
    await project.exec('echo dropped >dropped.txt')
    await project.exec('echo again >dropped.txt')
    await spawn(project, 'red', 'echo red >red.txt')
    await project.api.operations.rewind({ id: fork.id, only: 'files' })
    await project.exec('echo later >later.txt; echo changed >fork.txt')
    await project.exec('true')
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 100 * 86_400_000, shouldAdvanceTime: true })
    try {
      await project.restart()
      expect((await project.api.storage.clean()).expired).toBeGreaterThan(0)
      expect((await merge(project, ['red'])).status).toBe('applied')
      expect([await project.read('red.txt'), await project.read('fork.txt')]).toEqual(['red\n', 'changed\n'])
    } finally {
      vi.useRealTimers()
    }
  },
)
