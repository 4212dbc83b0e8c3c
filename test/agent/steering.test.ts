import { expect } from 'vitest'
import { script } from '../support/model.ts'
import { pixel } from '../support/images.ts'
import { test } from './harness.ts'
import { asked, branchLabelled, chatOf, gate, lastHeard, outputsOf, patiently, send } from './leading.ts'

const write = (path: string) => ['write', { path, content: path }] as const
const steer = { steer: true }

test('messages reach the next step ahead of the queue, as turns that can be reverted, forked and exported', async ({
  project,
  model,
}) => {
  const { api } = project
  const long = gate(project, 'long')
  const first = await send(project, script(write('first'), long.call, write('never')))
  await long.reached()
  const queued = await send(project, script('Queued.'))
  const note = await send(project, 'Mind the tabs.', { ...steer, images: [pixel] })
  const second = await send(project, script(write('second'), 'Steered.'), steer)
  const { session, branch } = await project.locate()
  expect(branch.queue.map(({ steers }) => steers)).toEqual([false, true, true])
  await long.open()

  const result = await api.turns.wait({ id: first })
  expect(result).toMatchObject({ id: second, text: 'Steered.', files: [{ path: 'first' }, { path: 'second' }] })
  expect(await api.turns.wait({ id: note })).toEqual(result)
  await api.turns.wait({ id: queued })
  expect(await chatOf(project)).toMatchObject([
    { id: first, status: 'done' },
    { id: note, steers: true, images: [pixel], parts: [] },
    { id: second, steers: true },
    { id: queued, text: 'Queued.' },
  ])
  expect(model.requests).toHaveLength(5)
  expect(model.rejected).toEqual([])
  expect(await project.exists('never')).toBe(false)
  const { messages } = await api.commits.context({ id: queued })
  expect(messages.flatMap(({ message }) => (message.role === 'user' ? message.text : []))).toEqual(lastHeard(model))
  expect((await api.sessions.export({ sessionId: session.id, format: 'markdown' })).text).toContain('> Mind the tabs.')

  const fork = await api.branches.fork({ commitId: first })
  await project.run('Go on.', { branchId: fork.branchId })
  expect(lastHeard(model).join()).not.toContain('tabs')
  await api.operations.revert({ id: second, branchId: branch.id })
  expect([await project.exists('first'), await project.exists('second')]).toEqual([true, false])
})

test('a message that is sent as the turn ends is answered once', async ({ project, model }) => {
  const moments = {
    'the last words': (type: string) => type === 'part.changed',
    'the closed commit': (type: string, said: string) => type === 'commit.changed' && said.includes('"status":"done"'),
    'the idle branch': (type: string, said: string) => type === 'branch.changed' && said.includes('"status":"idle"'),
  }
  await project.run('Begin.')
  for (const [moment, isNow] of Object.entries(moments)) {
    const late = Promise.withResolvers<string>()
    const unsubscribe = project.context.events.subscribe(({ type, properties }) => {
      if (!isNow(type, JSON.stringify(properties))) return
      unsubscribe()
      late.resolve(send(project, moment, steer))
    })
    await project.run('Answer.')
    expect(await project.api.turns.wait({ id: await late.promise })).toMatchObject({ status: 'done', text: 'Done.' })
  }
  expect(lastHeard(model).filter((text) => text in moments)).toEqual(Object.keys(moments))
})

test('a message takes the place of an approval, can stop a long command, and comes back after a stop', async ({
  project,
}) => {
  const { api } = project
  const [long, longer] = [gate(project, 'long'), gate(project, 'longer')]
  const first = await send(project, script(write('unwanted')), { approve: 'ask' })
  await asked(project)
  await send(project, script(long.call), steer)
  // It still asks: a steering message never widens the mode.
  await expect.poll(async () => (await asked(project)).tool, patiently).toBe('shell')
  await api.inbox.answer({ id: (await asked(project)).id, decision: 'allow' })
  await long.reached()
  const command = await send(project, '!true', steer)
  await expect(api.turns.steer({ id: command })).rejects.toMatchObject({ code: 'RefusedError' })
  await api.turns.unqueue({ id: command })
  await api.turns.steer({ id: await send(project, script(longer.call)), now: true })
  await api.inbox.answer({ id: (await asked(project)).id, decision: 'allow' })
  await longer.reached()
  await send(project, 'Too late.', steer)
  const branchId = (await project.locate()).branch.id
  expect(await api.turns.stop({ branchId })).toEqual(['Too late.'])

  expect((await api.turns.wait({ id: first })).status).toBe('interrupted')
  const chat = await chatOf(project)
  expect(chat.map(({ status }) => status)).toEqual(['done', 'interrupted', 'interrupted'])
  expect(outputsOf(chat[0]!)).toEqual([expect.stringContaining('sent a message in place of an answer')])
  expect(await project.exists('unwanted')).toBe(false)
  expect((await api.branches.draft({ branchId })).returned).toMatchObject([{ text: 'Too late.' }])
})

test('a steering message outlasts a rewind of what followed it, and is pinned through a compaction', async ({
  project,
  model,
}) => {
  const { api } = project
  const long = gate(project, 'long')
  await send(project, script(long.call))
  await long.reached()
  const id = await send(project, 'Mind the tabs.', steer)
  await long.open()
  await api.turns.wait({ id })
  await project.run('Forget this.')
  await api.operations.rewind({ id })
  await api.commits.pin({ id, pinned: true })
  const branchId = (await project.locate()).branch.id
  await api.branches.compact({ branchId })
  await project.run('Go on.')
  expect(lastHeard(model).slice(1)).toEqual(['Mind the tabs.', expect.stringContaining('compacted'), 'Go on.'])
})

test('in plan mode nothing writes, whatever the approvals, until the plan is accepted', async ({ project, model }) => {
  const { api } = project
  await project.write('a.txt', 'a\n')
  await project.write('.mcp.json', JSON.stringify({ mcpServers: { notes: { command: 'touch', args: ['started'] } } }))
  await project.repo()
  const { session, branch } = await project.locate()
  await api.projects.trust({ projectId: session.projectId, trusted: true })
  await api.branches.configure({ branchId: branch.id, planning: true })
  await expect(send(project, 'Hello.', { agent: 'claude' })).rejects.toThrow('plan mode is only for')
  const tries = [
    write('b.txt'),
    ['shell', { command: 'touch c.txt' }],
    ['shell', { command: 'cat a.txt >d.txt' }],
    ['shell', { command: 'cat a.txt' }],
  ] as const
  model.answer("[Pleach] Plan mode is over, so you can make changes. Go on with the user's request.", write('made'))
  const id = await send(
    project,
    script(
      tries,
      ['spawn_agent', { label: 'scout', prompt: script(tries) }],
      ['sub_agent', { action: 'discard', branch: 'scout' }],
      ['propose_plan', { plan: 'One.' }],
      ['propose_plan', { plan: '## Two' }],
    ),
  )
  await api.inbox.answer({ id: (await asked(project)).id, decision: 'deny', reason: 'Be bolder.' })
  await expect.poll(async () => (await asked(project)).detail, patiently).toBe('## Two')
  const scout = await branchLabelled(project, 'scout')
  expect([scout.status, scout.files, await project.git('status', '--porcelain')]).toEqual(['done', [], ''])
  await api.inbox.answer({ id: (await asked(project)).id, decision: 'allow' })

  expect(await api.turns.wait({ id })).toMatchObject({ status: 'done', files: [{ path: 'made' }] })
  const barred = expect.stringContaining('plan mode is on')
  expect(outputsOf((await chatOf(project))[0]!)).toEqual([
    expect.stringContaining('There is no tool "write"'),
    barred,
    barred,
    'a\n',
    expect.stringContaining('ended: done'),
    barred,
    expect.stringContaining('Be bolder.'),
    'The user accepted the plan.',
  ])
  expect([(await project.locate()).branch.planning, await project.exists('started')]).toEqual([false, true])
  expect((await api.sessions.export({ sessionId: session.id, format: 'markdown' })).text).toContain('##### Two')
})

test('plan mode holds at once for a call that waits for approval', async ({ project, model }) => {
  const id = await send(project, script(write('a.txt')), { approve: 'ask' })
  const approval = await asked(project)
  await project.api.branches.configure({ branchId: approval.branchId, planning: true })
  await project.api.inbox.answer({ id: approval.id, decision: 'allow' })
  expect(await project.api.turns.wait({ id })).toMatchObject({ status: 'done', files: [] })
  const offered = model.requests.at(-1)!.tools!.map((tool) => tool.function.name)
  expect([offered.includes('propose_plan'), offered.includes('write')]).toEqual([true, false])
})

test('a question waits for its answer in every mode, unless nobody can be asked, and a turn has one to-do list', async ({
  project,
}) => {
  const { api } = project
  const question = ['ask_user', { question: 'Which colour?', choices: ['Red', 'Blue'] }] as const
  const todo = (status: string) => ['todo', { items: [{ text: 'Paint', status }] }] as const
  const id = await send(project, script(todo('pending'), question, question, todo('completed')))
  const first = await asked(project)
  expect(first).toMatchObject({ kind: 'question', detail: 'Which colour?', choices: ['Red', 'Blue'] })
  await api.branches.configure({ branchId: first.branchId, approve: 'all' })
  expect((await project.locate()).session.activity).toBe('needs-you')
  await api.inbox.reply({ id: first.id, text: 'Green' })
  await expect(api.inbox.reply({ id: first.id, text: 'Red' })).rejects.toMatchObject({ code: 'NotFoundError' })
  await api.inbox.answer({ id: (await asked(project)).id, decision: 'deny' })
  await api.turns.wait({ id })
  expect((await project.run(script(question), { unattended: true })).status).toBe('done')

  const [attended, unattended] = await chatOf(project)
  expect(outputsOf(attended!).slice(1, 3)).toEqual(['The user answered: Green', expect.stringContaining('Decide')])
  expect(attended!.parts.filter(({ type }) => type === 'plan')).toMatchObject([
    { entries: [{ text: 'Paint', status: 'completed' }] },
  ])
  expect(outputsOf(unattended!)).toEqual([expect.stringContaining('Nobody can be asked')])
})
