import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { startScriptedModel } from '../support/model.ts'
import { isRunning } from '../support/processes.ts'
import { test } from '../support/project.ts'
import type { AgentAction } from './scripted-agent.ts'
import { agent, ask, heard, install, lastPrompt, prompt, say } from './scripted.ts'

test("an agent's thoughts, plan, tool calls and words become the reply", async ({ project }) => {
  await install(project)
  const plan = (status: 'pending' | 'completed'): AgentAction => ({
    update: { sessionUpdate: 'plan', entries: [{ content: 'Look', priority: 'high', status }] },
  })
  const content = [{ type: 'diff' as const, path: 'a.txt', oldText: 'old\n', newText: 'new\n' }]
  const turn = await ask(project, [
    { update: { sessionUpdate: 'agent_thought_chunk', content: { type: 'text', text: 'Hmm.' } } },
    plan('pending'),
    { update: { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Edit a.txt', kind: 'edit' } },
    { update: { sessionUpdate: 'tool_call_update', toolCallId: '1', status: 'completed', content } },
    { update: { sessionUpdate: 'tool_call', toolCallId: '2', title: 'Never finished' } },
    plan('completed'),
    { update: { sessionUpdate: 'usage_update', used: 120, size: 1000 } },
    say('All '),
    say('done.'),
  ])

  expect(turn).toMatchObject({ status: 'done', text: 'All done.' })
  expect((await project.api.commits.get({ id: turn.id })).parts).toMatchObject([
    { type: 'reasoning', text: 'Hmm.' },
    { type: 'plan', entries: [{ text: 'Look', status: 'completed' }] },
    { type: 'tool', title: 'Edit a.txt', status: 'done', output: 'a.txt\n@@ -1,1 +1,1 @@\n-old\n+new', isDiff: true },
    { type: 'tool', status: 'failed' },
    { type: 'text', text: 'All done.' },
  ])
  expect((await project.locate()).branch.context).toEqual({ tokens: 120, window: 1000 })
})

test.for(['--resume', '--load'])(
  'what an agent writes unannounced is reverted, and with %s it is told in the same session',
  async (flag, { project }) => {
    await install(project, flag)
    await project.write('a.txt', 'before\n')
    const turn = await ask(project, [
      { write: 'a.txt', text: 'after\n' },
      { write: 'b.txt', text: 'new\n' },
      say('Wrote'),
    ])
    expect(turn.files.map(({ path }) => path)).toEqual(['a.txt', 'b.txt'])

    await project.api.operations.revert({ id: turn.id })
    expect(await project.read('a.txt')).toBe('before\n')
    expect(await project.exists('b.txt')).toBe(false)

    await project.restart()
    expect((await ask(project, [say('Noted')])).text).toBe('Noted')
    expect(await heard(project, 'session/new')).toHaveLength(1)
    expect(await lastPrompt(project)).toMatch(/revert.*a\.txt/i)
  },
)

test("the built-in agent gets a valid history after another agent's call that never ended", async ({ project }) => {
  await install(project)
  await ask(project, [{ update: { sessionUpdate: 'tool_call', toolCallId: 'a b', title: 'Look', rawInput: 1 } }])
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  await project.run('Next', { agent: builtInAgent, env: model.env })
  const result = { role: 'tool', tool_call_id: 'a_b', content: 'The turn ended before this call ran.' }
  expect([model.requests[0]?.messages[3], model.rejected]).toEqual([result, []])
})

test('an agent that has lost its session starts a new one with a recap', async ({ project }) => {
  await install(project, '--resume')
  await ask(project, [say('The answer is 42.')])
  await project.restart()
  await rm(join(project.env.HOME!, 'scripted-agent'), { recursive: true })

  const turn = await ask(project, [say('Again')])
  expect(await lastPrompt(project)).toContain('The answer is 42.')
  expect((await project.api.commits.get({ id: turn.id })).parts[0]).toMatchObject({ type: 'notice' })
})

test("a fork gets its own session and a recap, and a sub-agent's merge is told to the parent", async ({ project }) => {
  await install(project, '--resume')
  await project.repo()
  const first = await ask(project, [say('The answer is 42.')])
  const { branch } = await project.locate()

  const fork = await project.api.branches.fork({ commitId: first.id })
  await ask(project, [say('Forked')], { branchId: fork.branchId })
  expect((await heard(project, 'session/new')).at(-1)).toMatchObject({ cwd: fork.directory })
  expect(await lastPrompt(project)).toContain('The answer is 42.')

  const task = prompt({ write: 'red.txt', text: 'red\n' }, say('Painted it'))
  const red = await project.api.turns.spawn({
    branchId: branch.id,
    label: 'red',
    agent,
    prompt: task,
    env: project.env,
  })
  await project.api.turns.wait({ id: red.id })
  await project.api.operations.merge({ into: branch.id, branches: [red.branch.id], env: project.env })
  expect(await project.read('red.txt')).toBe('red\n')

  await ask(project, [say('Seen')], { branchId: branch.id })
  expect(await heard(project, 'session/new')).toHaveLength(3)
  expect(await lastPrompt(project)).toContain('Painted it')
})

test('a request for permission waits for the user, and "always" stays a rule of Pleach', async ({ project }) => {
  await install(project)
  const step: AgentAction = {
    ask: { toolCallId: '1', title: 'Test', kind: 'execute', rawInput: { command: 'npm test' } },
    write: 'ran.txt',
  }
  const turn = ask(project, [step], { approve: 'ask' })
  await expect.poll(() => project.api.inbox.list()).toMatchObject([{ approval: { detail: 'npm test' } }])
  expect(await project.exists('ran.txt')).toBe(false)
  await project.api.inbox.answer({ id: (await project.api.inbox.list())[0]!.id, decision: 'always' })
  expect((await turn).files).toEqual([{ path: 'ran.txt', change: 'added' }])

  await ask(project, [step], { approve: 'ask', unattended: true })
  expect(await heard(project, 'answer')).toMatchObject([{ optionId: 'allow_once' }, { optionId: 'allow_once' }])
})

test("a call named like Pleach's own tool asks in auto, and the reason for Deny comes with the next prompt", async ({
  project,
}) => {
  await install(project)
  const turn = ask(project, [{ ask: { toolCallId: '1', title: 'merge_branches' } }], { approve: 'auto' })
  await expect.poll(() => project.api.inbox.list()).toMatchObject([{ kind: 'approval' }])
  await project.api.inbox.answer({ id: (await project.api.inbox.list())[0]!.id, decision: 'deny', reason: 'Not yet.' })
  await turn
  await ask(project, [])
  expect(await lastPrompt(project)).toContain('and said: Not yet.')
})

test('"allow edits" allows an edit in the workspace, but no edit outside it or to .mcp.json, and no command', async ({
  project,
}) => {
  await install(project)
  const edit = (path: string): AgentAction => ({
    ask: { toolCallId: path, kind: 'edit', locations: [{ path }] },
    write: path,
  })
  const command: AgentAction = { ask: { toolCallId: 'c', kind: 'execute', rawInput: { command: 'make' } } }
  const steps = [edit('inside.txt'), edit('../outside.txt'), edit('.mcp.json'), command]
  const turn = await ask(project, steps, { approve: 'edits', unattended: true })

  const { parts } = await project.api.commits.get({ id: turn.id })
  expect(parts).toMatchObject([{ status: 'done' }, { status: 'denied' }, { status: 'denied' }, { status: 'denied' }])
  expect(await project.exists('../outside.txt')).toBe(false)
})

test.for([
  { flags: [], method: 'session/set_mode', sent: { modeId: 'plan' } },
  { flags: ['--mode-option'], method: 'session/set_config_option', sent: { configId: 'stance', value: 'plan' } },
])("an agent's modes are listed, and chosen through $method", async ({ flags, method, sent }, { project }) => {
  await install(project, ...flags)
  await ask(project, [])
  const { branch } = await project.locate()
  expect(branch).toMatchObject({ mode: 'build', modes: [{ id: 'build' }, { id: 'plan', name: 'Plan' }] })

  await project.api.branches.configure({ branchId: branch.id, mode: 'plan' })
  await ask(project, [])
  expect(await heard(project, method)).toMatchObject([sent])
})

test('stop ends an agent that hangs, and its children, and the turn can be reverted', async ({ project }) => {
  await install(project)
  const turn = ask(project, [{ write: 'half.txt', text: 'half' }, { hang: 'for ever' }])
  await expect.poll(() => heard(project, 'hanging')).toHaveLength(1)
  await project.api.turns.stop({ branchId: (await project.locate()).branch.id })

  expect(await turn).toMatchObject({ status: 'interrupted', files: [{ path: 'half.txt' }] })
  expect(await heard(project, 'session/cancel')).toHaveLength(1)
  const pids = (await heard(project, 'hanging'))[0]!.pids as number[]
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
  await project.api.operations.revert({ id: (await turn).id })
  expect(await project.exists('half.txt')).toBe(false)
})

test('an agent that dies, gives up or never ends fails the turn, with the reason', async ({ project }) => {
  await install(project)
  const died = await ask(project, [{ write: 'a.txt', text: 'a' }, { crash: 'out of cheese' }])
  expect(died).toMatchObject({ status: 'failed', files: [{ path: 'a.txt' }] })
  expect(died.error).toMatch(/exited with status 7.*out of cheese/)
  expect((await ask(project, [{ stop: 'max_tokens' }])).error).toContain('limit of tokens')
  const endless = await ask(project, [{ repeatForEver: 'word '.repeat(2000) }])
  expect([endless.text.length, endless.error]).toEqual([2_000_000, expect.stringContaining('did not seem to end')])
})

test("a key is hidden in what an agent's call shows and asks", async ({ project }) => {
  await install(project)
  const key = 'made-up-key-0123456789'
  const call = { toolCallId: '1', kind: 'other', rawOutput: `KEY=${key}` } as const
  const turn = ask(project, [{ ask: call }], { approve: 'ask', env: { OPENAI_API_KEY: key } })
  await expect
    .poll(() => project.api.inbox.list())
    .toMatchObject([{ approval: { detail: 'KEY=[key hidden by Pleach]' } }])
  await project.api.inbox.answer({ id: (await project.api.inbox.list())[0]!.id, decision: 'allow' })
  const { parts } = await project.api.commits.get({ id: (await turn).id })
  expect(parts).toMatchObject([{ output: 'KEY=[key hidden by Pleach]' }])
})

test('a missing agent gets its install command', async ({ project }) => {
  await project.api.settings.set({ path: ['agents', 'codex'], value: { command: ['codex-is-not-installed'] } })
  const installCommand = 'npm install -g @agentclientprotocol/codex-acp'
  expect(await project.api.agents.list()).toContainEqual({
    id: 'codex',
    name: 'Codex',
    installed: false,
    installCommand,
  })
  expect((await project.run('Hello', { agent: 'codex' })).error).toContain(installCommand)
})

test('an agent that is not signed in says so, and works once it is', async ({ project }) => {
  await install(project, '--sign-in')
  expect((await ask(project, [])).error).toContain('not signed in')
  expect(await project.api.agents.signInMethods({ agent })).toMatchObject([
    { id: 'browser', command: null },
    { id: 'typed', command: expect.stringContaining("--sign-in --login 'my team'") },
  ])
  await expect(project.api.agents.signIn({ agent, methodId: 'typed' })).rejects.toThrow('from a terminal')

  await project.api.agents.signIn({ agent, methodId: 'browser' })
  expect((await ask(project, [])).status).toBe('done')
})

test('images go only to an agent that takes them', async ({ project }) => {
  const images = [{ mediaType: 'image/png', base64: 'aGk=' }]
  await install(project)
  await ask(project, [], { images })
  expect(await lastPrompt(project)).not.toContain('aGk=')

  await install(project, '--images')
  await ask(project, [], { images })
  expect(await lastPrompt(project)).toContain('aGk=')
})
