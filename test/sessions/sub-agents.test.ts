import { expect, vi } from 'vitest'
import { agentProcesses } from '../support/processes.ts'
import { branchesOf, merge, script, spawn, test, undo } from './story.ts'

test('sixteen sub-agents run at once, one is killed, and the other fifteen merge', async ({ project }) => {
  await project.repo()
  await project.api.settings.set({ path: ['subAgents', 'parallel'], value: 16 })
  const labels = Array.from({ length: 16 }, (_, n) => `agent${n}`)
  await project.locate()
  const earlier = agentProcesses()
  const running = labels.map((label) =>
    spawn(
      project,
      label,
      `echo ${label} >${label}.txt; echo $$ >${project.beside}/${label}.pid; until [ -e ${project.beside}/go ]; do sleep 0.5; done`,
    ),
  )
  await vi.waitFor(async () => {
    for (const label of labels) expect(await project.read(`../${label}.pid`)).toMatch(/^\d+\n$/)
  }, 200_000)
  process.kill(
    agentProcesses().find((pid) => !earlier.includes(pid))!,
    'SIGKILL',
  )
  const killed = await Promise.race(running)
  const unlucky = labels[await Promise.race(running.map((turn, index) => turn.then(() => index)))]
  await project.write('../go', '')
  const survivors = (await Promise.all(running)).filter(({ status }) => status === 'done')

  expect(killed).toMatchObject({ status: 'failed', files: [{ path: `${unlucky}.txt` }] })
  expect(
    (
      await merge(
        project,
        survivors.map(({ branch }) => branch),
      )
    ).parentIds,
  ).toHaveLength(16)
  for (const label of labels) expect(await project.exists(`${label}.txt`)).toBe(label !== unlucky)
  expect(await project.read(`${killed.directory}/${unlucky}.txt`)).toBe(`${unlucky}\n`)
}, 400_000)

test('sub-agents queue beyond the limit, and nest no deeper than stated', async ({ project }) => {
  await project.api.settings.set({ path: ['subAgents'], value: { parallel: 1, depth: 1 } })
  const branchId = (await project.locate()).branch.id
  const first = await project.api.turns.spawn({ branchId, prompt: '!sleep 600' })
  const second = await project.api.turns.spawn({ branchId, prompt: '!true' })
  await vi.waitFor(
    async () => expect((await branchesOf(project)).map(({ status }) => status)).toEqual(['idle', 'running', 'queued']),
    60_000,
  )
  await expect(project.api.turns.spawn({ branchId: first.branch.id, prompt: '!true' })).rejects.toMatchObject({
    code: 'LimitExceededError',
  })
  await project.api.turns.stop({ branchId: first.branch.id })
  expect((await project.api.turns.wait({ id: second.id })).status).toBe('done')
})

test('the model spawns a sub-agent and merges it, then goes on in a new turn', async ({ project, model: _model }) => {
  await project.repo()
  const task = script(['write', { path: 'red.txt', content: 'r' }], 'Painted.')
  const result = await project.run(
    script(['spawn_agent', { label: 'red', prompt: task }], ['merge_branches', { branches: ['red'] }]),
  )
  expect(result.status).toBe('done')
  expect(await project.read('red.txt')).toBe('r')
  const { commits } = await project.api.branches.transcript({ branchId: (await project.locate()).branch.id })
  expect(commits.map(({ kind }) => kind)).toEqual(['root', 'turn', 'merge', 'turn'])
  expect(commits[1]!.parts[0]).toMatchObject({ output: expect.stringContaining('Painted.') })
})

test('a model cannot run a command unapproved by spawning a "!" prompt', async ({ project, model: _model }) => {
  await project.run(script(['spawn_agent', { label: 'sly', prompt: `!touch ${project.beside}/ran` }]), {
    approve: 'edits',
    unattended: true,
  })
  expect(await branchesOf(project)).toHaveLength(1)
  expect(await project.exists('../ran')).toBe(false)
})

test("undo in the parent's workspace never takes a sub-agent's turn", async ({ project }) => {
  await project.exec('echo p >p.txt')
  const task = await spawn(project, 'task', 'echo t >t.txt')
  await undo(project)
  expect([await project.exists('p.txt'), await project.exists(`${task.directory}/t.txt`)]).toEqual([false, true])
})

test('an automatic merge that conflicts is left for review', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  const task = await spawn(project, 'task', `echo theirs >a.txt; echo ours >${project.directory}/a.txt`, {
    merge: true,
  })
  expect(task.merge?.status).toBe('conflict')
  expect([await project.read('a.txt'), await project.read(`${task.directory}/a.txt`)]).toEqual(['ours\n', 'theirs\n'])
})

test('Best of N gives each attempt a worktree and a model of its own', async ({ project, model: _model }) => {
  const attempts = [{ model: 'compatible/one' }, { model: 'compatible/two' }]
  const started = await project.api.turns.bestOf({
    branchId: (await project.locate()).branch.id,
    prompt: script('Mine.'),
    attempts,
  })
  const results = await Promise.all(started.map(({ id }) => project.api.turns.wait({ id })))
  expect(new Set(results.map(({ directory }) => directory)).size).toBe(2)
  const groupId = started[0]!.branch.groupId!
  expect((await branchesOf(project)).slice(1)).toMatchObject(
    attempts.map(({ model }) => ({ model, groupId, summary: 'Mine.' })),
  )
})

test('a scratch session commits each turn, and can spawn and merge', async ({ project }) => {
  const { workspace, subfolder } = await project.api.projects.createScratch()
  const { mainBranchId } = await project.api.sessions.create({ workspaceId: workspace.id, subfolder })
  await project.exec('echo 1 >a.txt', { branchId: mainBranchId })
  expect(await project.git('-C', workspace.directory, 'show', 'HEAD:workdir/a.txt')).toBe('1')
  await spawn(project, 'task', 'echo 2 >>a.txt', { branchId: mainBranchId, merge: true })
  expect(await project.read(`${workspace.directory}/workdir/a.txt`)).toBe('1\n2\n')
})
