import { expect } from 'vitest'
import { setCheck } from '../checks/checked-project.ts'
import { script, textOf, type ScriptStep } from '../support/model.ts'
import { test } from './harness.ts'
import { branchLabelled, chatOf, gate, lastHeard, outputsOf, patiently, send } from './leading.ts'

const shell = (command: string) => ['shell', { command }] as const
const spawn = (label: string, steps: ScriptStep[], background = false) =>
  ['spawn_agent', { label, prompt: script(...steps), background }] as const
const act = (action: string, branch: string, more = {}) => ['sub_agent', { action, branch, ...more }] as const

test('background sub-agents report at the next step, and the turn waits for the last, where it can be steered', async ({
  project,
  model,
}) => {
  await project.repo()
  const [own, slow, held] = [gate(project, 'own'), gate(project, 'slow'), gate(project, 'held')]
  const id = await send(
    project,
    script([spawn('quick', ['Quick work.'], true), spawn('slow', [slow.call, 'Slow work.'], true), own.call]),
  )
  await Promise.all([own.reached(), slow.reached()])
  const { branch } = await project.locate()
  await expect.poll(() => project.context.db.branches.get(branch.id).reports, patiently).toHaveLength(1)
  await own.open()
  const statusText = async () => (await project.locate()).branch.statusText
  await expect.poll(statusText, patiently).toBe('Waiting for slow')
  expect(lastHeard(model).at(-1)).toMatch(/^\[Pleach] Sub-agent "quick" ended: done.*Quick work/s)

  await send(project, script(spawn('held', [held.call, 'Held work.'])), { steer: true })
  await held.reached()
  await send(project, script(act('message', 'slow', { prompt: script('Both done.'), background: true })), {
    steer: true,
  })
  await expect.poll(statusText, patiently).toBe('Waiting for slow, held')
  await slow.open()
  await expect.poll(statusText, patiently).toBe('Waiting for held')
  await held.open()
  const result = await project.api.turns.wait({ id })

  const heard = lastHeard(model)
  expect(heard.flatMap((text) => /ended: done.*\n(.*)/.exec(text)?.[1] ?? [])).toEqual([
    'Quick work.',
    'Both done.',
    'Held work.',
  ])
  const { messages } = await project.api.commits.context({ id: result.id })
  expect(messages.flatMap(({ message }) => (message.role === 'user' ? message.text : []))).toEqual(heard)
  expect(model.rejected).toEqual([])
})

test('a stop ends the sub-agents, a failure does not, and the next turn hears of both', async ({ project, model }) => {
  await project.repo()
  const [stopped, spared] = [gate(project, 'stopped'), gate(project, 'spared')]
  await send(project, script(spawn('stopped', [stopped.call], true)))
  await stopped.reached()
  await project.api.turns.stop({ branchId: (await project.locate()).branch.id })
  await expect.poll(async () => (await branchLabelled(project, 'stopped')).status, patiently).toBe('interrupted')

  const failed = await project.run(
    script(spawn('spared', [spared.call, 'Fine.'], true), { status: 400, message: 'No.' }),
  )
  expect(failed.status).toBe('failed')
  await spared.open()
  await project.run('What now?')
  expect(lastHeard(model).join('\n')).toMatch(/"stopped" was stopped with your turn.*"spared" ended: done/s)
})

test('after a rewind the model neither hears of a sub-agent that it has forgotten, nor waits for one', async ({
  project,
  model,
}) => {
  const { id } = await project.run('Hello.')
  await project.repo()
  const [early, late] = [gate(project, 'early'), gate(project, 'late')]
  await project.run(
    script([spawn('early', [early.call], true), spawn('late', [late.call], true)], { status: 400, message: 'No.' }),
  )
  await Promise.all([early.open(), late.reached()])
  const { branch } = await project.locate()
  await expect.poll(() => project.context.db.branches.get(branch.id).reports, patiently).toHaveLength(1)
  await project.api.operations.rewind({ id })
  expect((await project.run('Again.')).status).toBe('done')
  expect(lastHeard(model)).toEqual(['Hello.', 'Again.'])
})

test('a sub-agent has deleted only the ignored files that it had, and its limits bind its own sub-agents', async ({
  project,
  model,
}) => {
  await project.write('.gitignore', 'CLAUDE.local.md\n.DS_Store\nkept.cfg\n')
  await project.write('.worktreeinclude', 'kept.cfg\n')
  for (const path of ['CLAUDE.local.md', 'src/.DS_Store', 'src/a.txt', 'kept.cfg']) await project.write(path, 'Words.')
  await project.write(
    '.claude/agents/quiet.md',
    '---\ndescription: Q\ntools: Task, Read, Bash, WebFetch\ndisallowedTools: WebFetch\n---\nHush.',
  )
  await project.write('.claude/agents/writer.md', '---\ndescription: W\ntools: Edit, Bash, WebFetch\n---\nWrite.')
  await project.repo()
  const handOn = (prompt: string, role?: string) => ['spawn_agent', { label: prompt, prompt, role }] as const
  const prompt = script(handOn('plain'), handOn('defined', 'writer'), shell('rm kept.cfg'))
  await project.run(script(['spawn_agent', { label: 'work', prompt, role: 'quiet' }], act('diff', 'work')))

  for (const output of outputsOf((await chatOf(project))[0]!))
    expect(output).toMatch(/Changed files: kept\.cfg \(deleted\)$/m)
  expect((await branchLabelled(project, 'plain')).files).toEqual([])
  const toolsFor = (task: string) =>
    model.requests.find(({ messages }) => textOf(messages.at(-1)) === task)!.tools!.map((it) => it.function.name)
  expect(toolsFor('plain').slice(0, 3)).toEqual(['read', 'lookup', 'shell'])
  expect(toolsFor('plain')).not.toContain('web_fetch')
  expect(toolsFor('defined').filter((name) => !/check|bisect/.test(name))).toEqual(['shell'])
})

test('a model reads, checks, corrects and discards its own sub-agents, and no other branch', async ({ project }) => {
  const { api } = project
  await project.write('.gitignore', '.env\n')
  await project.repo()
  const { branchId } = await setCheck(project, 'grep -q right a.txt')
  const meddle = [act('diff', 'work'), act('message', 'work', { prompt: 'Hi.' }), act('discard', 'work')]
  const { id } = await project.run(
    script(
      spawn('work', [
        shell('echo wrong >a.txt; printf "API_TOKEN=%s-%s" hush hush-4711-abcdef | tee copy.txt >.e""nv'),
      ]),
      [act('diff', 'work'), act('check', 'work')],
      act('message', 'work', { prompt: script(shell('echo right >a.txt')) }),
      spawn('sibling', [meddle]),
      act('message', 'work', { prompt: '!true' }),
      act('discard', 'work'),
      act('message', 'work', { prompt: 'Hi.' }),
    ),
  )
  const outputs = outputsOf((await chatOf(project))[0]!)
  expect(outputs).toEqual(
    [
      /fails/,
      /secrets: \.env.*\+wrong.*key hidden/s,
      /fails/,
      /passes/,
      /sibling/,
      /cannot start/,
      /^Discarded/,
      /only the user/,
    ].map((pattern) => expect.stringMatching(pattern)),
  )
  expect(outputs.join()).not.toContain('hush-hush')
  const sibling = await api.commits.get({ id: (await branchLabelled(project, 'sibling')).headId! })
  expect(outputsOf(sibling)).toEqual(meddle.map(() => expect.stringContaining('not one of your sub-agents')))

  await api.operations.undo({ workspaceId: (await project.locate()).workspaceId })
  const work = await branchLabelled(project, 'work')
  expect(work.status).toBe('done')
  expect((await api.branches.transcript({ branchId: work.id })).commits).toHaveLength(2)
  expect(project.context.db.branches.get(branchId).news).toEqual(['The user restored the sub-agent "work".'])

  const fork = await api.branches.fork({ commitId: id })
  const forked = await project.run(script(meddle), { branchId: fork.branchId })
  expect(outputsOf(await api.commits.get({ id: forked.id }))).toEqual(
    [/\+right/, /only read and merge/, /only read and merge/].map((pattern) => expect.stringMatching(pattern)),
  )
})

test("a model resolves a merge's conflicts by region or by side, and the merge can be undone", async ({
  project,
  model,
}) => {
  const lines = (first: string, last: string, end: string) => [first, 1, 2, 3, 4, 5, 6, 7, last, ''].join(end)
  const files = (word: string, last: string) =>
    `printf '${lines(word, word, String.raw`\r\n`)}' >a.txt; printf '${lines(word, last, String.raw`\n`)}' >b.txt`
  await project.exec(files('base', 'end'))
  await project.repo()
  const merge = (...resolve: object[]) => ['merge_branches', { branches: ['work'], resolve }] as const
  const side = { path: 'b.txt', side: 'theirs' }
  model.answer('Region 2, from line 10:', merge({ path: 'a.txt', regions: ['both'] }, side))
  model.answer(
    '[Pleach] The merge failed and nothing was written: Cannot resolve a.txt: it has 2 conflicting regions, not 1.',
    merge({ path: 'a.txt', regions: ['ours\ntheirs', ''] }, side),
  )
  await project.run(script(spawn('work', [shell(files('theirs', 'end'))]), shell(files('ours', 'mine')), merge()))

  expect(lastHeard(model)[2]).toMatch(/Region 1, from line 1:\n<{7} .*ours.*={7}.*theirs.*>{7}/s)
  expect(await project.read('a.txt')).toBe(['ours', 'theirs', 1, 2, 3, 4, 5, 6, 7, ''].join('\r\n'))
  expect(await project.read('b.txt')).toBe(lines('theirs', 'mine', '\n'))
  expect((await chatOf(project)).flatMap(({ parts }) => parts.filter(({ type }) => type === 'notice'))).toMatchObject([
    { text: 'The merge conflicts in a.txt, b.txt, so nothing was written.' },
    { text: expect.stringContaining('Cannot resolve a.txt') },
  ])
  const merged = (await chatOf(project)).find(({ kind }) => kind === 'merge')!
  await project.api.operations.revert({ id: merged.id })
  expect(await project.read('a.txt')).toBe(lines('ours', 'ours', '\r\n'))
})
