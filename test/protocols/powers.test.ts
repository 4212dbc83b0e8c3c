import { chmod } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { wishOf } from '../../shared/approval-words.ts'
import type { ToolPart } from '../../shared/messages.ts'
import type { Approval, Commit } from '../../shared/sessions.ts'
import { setCheck } from '../checks/checked-project.ts'
import { script, startScriptedModel } from '../support/model.ts'
import { test, testInOwnHost, type TestProject } from '../support/project.ts'
import type { AgentAction } from './scripted-agent.ts'
import { ask, heard, install, lastPrompt, program, prompt, say } from './scripted.ts'

const onLinux = process.platform === 'linux'
const unasked = { approve: 'auto', unattended: true } as const

const spawn = (label: string, steps: AgentAction[], more: object = {}): AgentAction & { call: string } => ({
  call: 'spawn_agent',
  input: { label, prompt: prompt(...steps), ...more },
})
const merge = (input: object): AgentAction => ({ call: 'merge_branches', input })
const write = (path: string, text: string): AgentAction => ({ write: path, text })

async function chatOf(project: TestProject): Promise<Commit[]> {
  return (await project.api.branches.transcript({ branchId: (await project.locate()).branch.id })).commits.slice(1)
}

async function callsOf(project: TestProject, { id }: { id: string }): Promise<ToolPart[]> {
  return (await project.api.commits.get({ id })).parts.filter((part) => part.type === 'tool')
}

async function nextApproval(project: TestProject): Promise<Approval> {
  const find = async () => (await project.api.inbox.list()).find(({ approval }) => approval)?.approval
  await expect.poll(find).toBeDefined()
  return (await find())!
}

test('an agent leads sub-agents of two kinds, merges between two turns, and all of it reverts', async ({ project }) => {
  await install(project, '--resume')
  await project.write('a.txt', 'start\n')
  await project.repo()
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  const options = { ...unasked, env: model.env }
  const task = script(['write', { path: 'built-in.txt', content: 'new\n' }])
  const result = await ask(
    project,
    [
      write('lead.txt', 'lead\n'),
      spawn('own', [write('a.txt', 'own\n'), say('Changed a.')]),
      spawn('other', [], { agent: builtInAgent, prompt: task }),
      spawn('none', [], { agent: 'missing' }),
      spawn('command', [], { prompt: '!touch unasked' }),
      { call: 'sub_agent', input: { action: 'diff', branch: 'own' } },
      merge({ branches: ['own', 'other'] }),
      { call: 'check', input: {} },
    ],
    options,
  )

  const [first, merged, last] = await chatOf(project)
  expect([result.status, merged?.kind, last?.id, last?.prompt]).toEqual(['done', 'merge', result.id, ''])
  expect((await callsOf(project, first!)).map(({ status, output }) => `${status}: ${output}`)).toEqual([
    expect.stringMatching(/^done: [^]*Changed a\.\nChanged files: a.txt/),
    expect.stringMatching(/^done: [^]*built-in.txt/),
    expect.stringMatching(/^failed: No agent "missing" is installed. These are: builtin/),
    expect.stringMatching(/^done: [^]*-start\n\+own/),
    expect.stringMatching(/^done: End your reply now/),
    expect.stringMatching(/^failed: Not run, since a merge is waiting/),
  ])
  expect(JSON.stringify(await heard(project, 'result'))).toContain('cannot start with')
  expect(await lastPrompt(project)).toMatch(/Changed a\..*\[Pleach\].*Go on with/)
  expect([first!.files, merged!.files].map((files) => files.map(({ path }) => path))).toEqual([
    ['lead.txt'],
    ['a.txt', 'built-in.txt'],
  ])
  await project.api.operations.revert({ id: merged!.id })
  await project.api.operations.revert({ id: first!.id })
  expect(await project.git('status', '--porcelain')).toBe('')

  await ask(project, [write('a.txt', 'lead\n'), merge({ branches: ['own'] })], options)
  expect(await lastPrompt(project)).toMatch(/conflicts, so nothing was written.*a\.txt/)
  await ask(project, [merge({ branches: ['own'], resolve: [{ path: 'a.txt', regions: ['both'] }] })], options)
  expect(await project.read('a.txt')).toBe('both\n')

  // Another session's agent cannot reach them, even by id.
  const { branches } = await project.api.sessions.get({ sessionId: result.sessionId })
  const branch = branches.find(({ label }) => label === 'other')!.id
  await project.locate({ fresh: true })
  await ask(project, [{ call: 'sub_agent', input: { action: 'diff', branch } }, merge({ branches: [branch] })], options)
  expect(JSON.stringify((await heard(project, 'result')).at(-2))).toContain('not one of your sub-agents')
  expect(await lastPrompt(project)).toMatch(/merge failed.*not one of your sub-agents/)
})

test('a report opens the next turn, even if the agent gave up waiting for it, and Stop ends the team', async ({
  project,
}) => {
  await install(project, '--resume')
  await project.repo()
  const held: AgentAction[] = [{ ask: { toolCallId: '1', title: 'Wait' } }, say('Slow but sure.')]
  const giveUpAt = join(project.beside, 'give-up')
  const running = ask(project, [{ ...spawn('slow', held), giveUpAt }, say('Waiting.')], { approve: 'auto' })
  const { id } = await nextApproval(project)
  await project.write(giveUpAt, '')
  await expect.poll(async () => (await project.locate()).branch.statusText).toBe('Waiting for slow')
  await project.api.inbox.answer({ id, decision: 'allow' })
  expect((await running).status).toBe('done')
  expect(await chatOf(project)).toHaveLength(2)
  expect(await lastPrompt(project)).toContain('Slow but sure.')

  const stopped = ask(project, [spawn('idle', held, { background: true })], { approve: 'auto' })
  const { branchId, sessionId } = await nextApproval(project)
  await project.api.turns.stop({ branchId: (await project.locate()).branch.id })
  expect((await stopped).status).toBe('interrupted')
  const branchOf = async () => (await project.api.sessions.get({ sessionId })).branches.find((it) => it.id === branchId)
  await expect.poll(branchOf).toMatchObject({ status: 'interrupted' })
})

test("approvals, the agent's plan mode, deny rules and the depth limit hold for lent tools", async ({ project }) => {
  await install(project, '--resume')
  await project.repo()
  const { api } = project
  const steps = [spawn('one', [write('a.txt', 'new\n')]), merge({ branches: ['one'] })]
  const asking = ask(project, steps, { approve: 'edits' })
  const approval = await nextApproval(project)
  expect(approval).toMatchObject({ tool: 'merge_branches', detail: 'one', rule: 'merge_branches' })
  await api.inbox.answer({ id: approval.id, decision: 'deny', reason: 'Not yet.' })
  expect((await callsOf(project, await asking)).at(-1)).toMatchObject({
    status: 'denied',
    output: expect.stringContaining('Not yet'),
  })
  expect(await chatOf(project)).toHaveLength(1)

  await api.settings.set({ path: ['agents', 'second'], value: { command: program } })
  const second = (label: string) => spawn(label, [], { agent: 'second' })
  expect((await ask(project, [second('refused')], unasked)).error).toContain('Add the rule spawn_agent')
  const hiring = ask(project, [second('asked'), second('unasked')], { approve: 'auto' })
  const hire = await nextApproval(project)
  expect(hire).toMatchObject({ rule: 'spawn_agent', title: 'second' })
  expect(wishOf(hire)).toMatchObject({ wants: 'wants to give a task to second', call: hire.detail })
  await api.inbox.answer({ id: hire.id, decision: 'allow' })
  expect(await callsOf(project, await hiring)).toMatchObject([{ status: 'done' }, { status: 'done' }])

  // Only Pleach's own tool of that name is known to be revertible.
  await ask(project, [{ ask: { toolCallId: '1', title: 'merge_branches' } }], unasked)
  expect(await heard(project, 'answer')).toMatchObject([{ optionId: 'reject_once' }])

  const planning: AgentAction[] = [
    { update: { sessionUpdate: 'current_mode_update', currentModeId: 'plan' } },
    merge({ branches: ['one'] }),
    { call: 'sub_agent', input: { action: 'discard', branch: 'one' } },
    { call: 'bisect', input: { command: 'touch made' } },
  ]
  const planned = await callsOf(project, await ask(project, planning))
  expect(planned.map(({ output }) => output)).toEqual(Array(3).fill(expect.stringContaining('plan mode is on')))
  expect(await project.exists('a.txt')).toBe(false)

  const names = async () => {
    await ask(project, [{ listTools: true }])
    return (await heard(project, 'tools')).at(-1)!.names
  }
  expect(await names()).toEqual(['spawn_agent', 'sub_agent', 'merge_branches', 'check', 'bisect', 'screenshot'])
  await api.settings.set({ path: ['subAgents', 'depth'], value: 1 })
  await api.turns.wait(
    await api.turns.spawn({
      branchId: approval.branchId,
      agent: 'scripted',
      approve: 'all',
      prompt: prompt({ listTools: true }),
    }),
  )
  expect((await heard(project, 'tools')).at(-1)!.names).toEqual(['check', 'bisect', 'screenshot'])
  await project.write('.claude/settings.json', '{ "permissions": { "deny": ["Task", "Bash"] } }')
  expect(await names()).toEqual(['screenshot'])
})

test.runIf(onLinux)('either kind of agent checks its present files, and finds what broke them', async ({ project }) => {
  await install(project)
  await project.write('price.txt', 'ten\n')
  await project.write('.gitignore', '.env\n')
  await project.repo()
  const check: AgentAction = { call: 'check', input: {} }
  const outputsOf = async (turn: Promise<{ id: string }>) =>
    (await callsOf(project, await turn)).map(({ output }) => output)
  expect(await outputsOf(ask(project, [check], unasked))).toEqual(['This project names no check. Give a `command`.'])

  await setCheck(project, 'grep ten price.txt')
  await project.exec('echo nine >price.txt; echo API_TOKEN=made-up-token-0123456789 >.env')
  await project.exec('echo x >other.txt')
  const escape = { call: 'check', input: { command: `echo "key:$OPENAI_API_KEY"; touch ${project.directory}/out` } }
  const steps = [check, { call: 'bisect', input: {} }, write('price.txt', 'ten again\n'), check, escape]
  const env = { OPENAI_API_KEY: 'made-up-key-0123456789' }
  const outputs = await outputsOf(ask(project, steps, { ...unasked, env }))
  expect(outputs).toEqual([
    expect.stringMatching(/^`grep ten price.txt` fails/),
    expect.stringMatching(/broke with "!sh -c 'echo nine[^]*-ten\n\+nine/),
    expect.stringMatching(/passes\.\nten again$/),
    expect.stringMatching(/\nkey:$/),
  ])
  expect(outputs.join()).not.toContain('made-up')
  expect(await project.exists('out')).toBe(false)

  // The turn that asks has written since the hand edit, and is not to blame for it.
  await project.write('price.txt', 'eight\n')
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  const own = script(['write', { path: 'new.txt', content: '' }], ['bisect', { command: 'grep -q again price.txt' }])
  const [, found] = await outputsOf(project.run(own, { ...unasked, agent: builtInAgent, env: model.env }))
  expect(found).toMatch(/^A hand edit between .* broke the check\.\nFiles that changed there: price.txt/)
})

testInOwnHost.runIf(onLinux)('without a sandbox the tools are still lent, and a check asks', async ({ project }) => {
  await project.write(join(project.root, 'bin', 'bwrap'), '#!/bin/sh\nexit 1\n')
  await chmod(join(project.root, 'bin', 'bwrap'), 0o755)
  project.env.PATH = join(project.root, 'bin') + delimiter + project.env.PATH
  await project.restart()
  await install(project)
  await project.repo()
  await setCheck(project, 'echo checked')
  const running = ask(project, [{ listTools: true }, { call: 'check', input: {} }], { approve: 'auto' })
  const approval = await nextApproval(project)
  expect(approval).toMatchObject({ tool: 'check', kind: 'shell', detail: 'echo checked', noSandbox: {} })
  await project.api.inbox.answer({ id: approval.id, decision: 'allow' })
  expect(await callsOf(project, await running)).toMatchObject([{ output: '`echo checked` passes.\nchecked' }])
  expect(JSON.stringify(await heard(project, 'tools'))).toMatch(/\["spawn_agent"/)
})
