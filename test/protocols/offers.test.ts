import { expect } from 'vitest'
import type { Approval } from '../../shared/sessions.ts'
import { test, testInOwnHost, type TestProject } from '../support/project.ts'
import type { AgentAction } from './scripted-agent.ts'
import { agent, ask, heard, install, lastPrompt, say } from './scripted.ts'

async function nextAsked(project: TestProject, after?: Approval): Promise<Approval> {
  const asked = async (): Promise<Approval | undefined> =>
    (await project.api.inbox.list()).flatMap(({ approval }) => approval ?? []).find(({ id }) => id !== after?.id)
  await expect.poll(asked).toBeDefined()
  return (await asked())!
}

// A host remembers what an agent offers.
testInOwnHost(
  'models, efforts, modes and commands are known before the first turn, and the choices hold',
  async ({ project }) => {
    await install(project, '--options')
    await project.repo()
    const { api } = project
    const branchId = (await project.locate()).branch.id
    const currents = async (): Promise<object> =>
      Object.fromEntries((await api.agents.offer({ branchId })).options.map(({ id, current }) => [id, current]))
    const used = async (): Promise<unknown> => (await heard(project, 'prompted')).at(-1)
    await expect(currents()).rejects.toThrow('built-in agent')

    await api.branches.configure({ branchId, agent })
    expect(await currents()).toEqual({ mode: 'build', model: 'small', fast: 'off' })
    expect((await api.agents.offer({ branchId })).commands).toEqual([
      { name: 'review', hint: 'what', description: 'Look over the changes' },
    ])
    // It was started once, and not in a project that nobody has trusted.
    expect(await heard(project, 'session/new')).toEqual([
      { cwd: expect.stringContaining('pleach-offer-'), mcpServers: [] },
    ])

    await api.branches.configure({ branchId, options: { model: 'large', effort: 'high', fast: 'on', mode: 'plan' } })
    expect(await currents()).toEqual({ mode: 'plan', model: 'large', effort: 'high', fast: 'on' })
    const first = await ask(project, [])
    expect(await used()).toMatchObject({ engine: 'large', thinking: 'high', fast: 'on' })
    expect(await heard(project, 'session/set_mode')).toMatchObject([{ modeId: 'plan' }])
    expect((await api.commits.get({ id: first.id })).model).toBe('Large')

    // What comes with a message holds for it alone.
    await ask(project, [], { model: 'Small' })
    expect(await used()).toMatchObject({ engine: 'small' })
    await ask(project, [], { effort: 'low' })
    expect(await used()).toMatchObject({ engine: 'large', thinking: 'low' })
    expect((await ask(project, [], { model: 'huge' })).error).toBe(
      'scripted has no model "huge". Choose one of small, large.',
    )
    expect((await ask(project, [], { model: 'small', effort: 'max' })).error).toContain('has no effort "max"')

    const fork = await api.branches.fork({ commitId: first.id })
    await ask(project, [], { branchId: fork.branchId })
    expect(await used()).toMatchObject({ engine: 'large', thinking: 'high' })

    await api.branches.configure({ branchId, options: { model: 'retired' } })
    const lapsed = await api.commits.get({ id: (await ask(project, [], { branchId })).id })
    expect(lapsed.parts).toMatchObject([{ type: 'notice', text: expect.stringContaining('does not offer retired') }])
  },
)

test("an agent's form and its plan are put to the user, whatever the approvals", async ({ project }) => {
  await install(project)
  const { inbox } = project.api
  const titled = (...names: string[]): { const: string; title: string }[] =>
    names.map((title) => ({ const: title.toLowerCase(), title }))
  const properties = {
    colour: { type: 'string', title: 'Colour', oneOf: titled('Red', 'Blue') },
    colour_custom: { type: 'string' },
    sides: { type: 'array', title: 'Sides', items: { anyOf: titled('Front', 'Back', 'Top') } },
    coats: { type: 'integer', title: 'Coats', minimum: 1 },
    gloss: { type: 'boolean', title: 'Gloss' },
  }
  const form: AgentAction = { message: 'How to paint?', form: { properties } }
  const plan: AgentAction = { ask: { toolCallId: 'p', kind: 'switch_mode', rawInput: { plan: 'Paint it.' } } }
  const turn = ask(project, [form, plan])

  const seen: Approval[] = []
  for (const text of ['Mauve', 'Front\nTop', 'some', '2', null]) {
    const { id } = seen[seen.push(await nextAsked(project, seen.at(-1))) - 1]!
    await (text ? inbox.reply({ id, text }) : inbox.answer({ id, decision: 'deny' }))
  }
  expect(seen).toMatchObject([
    { kind: 'question', detail: 'How to paint?\n\nColour', choices: ['Red', 'Blue'] },
    { multiple: true },
    { detail: 'Coats' },
    { detail: expect.stringContaining('needs a whole number from 1') },
    { choices: ['Yes', 'No'] },
  ])
  const proposed = await nextAsked(project, seen.at(-1))
  expect(proposed).toMatchObject({ kind: 'plan', detail: 'Paint it.' })
  await inbox.answer({ id: proposed.id, decision: 'deny', reason: 'Sand it first.' })

  const { parts } = await project.api.commits.get({ id: (await turn).id })
  expect(parts.map((part) => part.type === 'tool' && part.status === 'done' && part.name)).toEqual([
    ...Array<string>(4).fill('ask_user'),
    'propose_plan',
  ])
  expect(await heard(project, 'answer')).toMatchObject([{ optionId: 'reject_once' }])
  expect(await lastPrompt(project)).toContain('Sand it first.')

  await ask(project, [form], { unattended: true })
  expect(await heard(project, 'filled')).toEqual([
    { action: 'accept', content: { colour_custom: 'Mauve', sides: ['front', 'top'], coats: 2 } },
    { action: 'decline' },
  ])

  // As Claude Code does: it repeats its to-do list, gives a question a title, and cancels when its plan is turned down.
  const todos: AgentAction = {
    update: { sessionUpdate: 'plan', entries: [{ content: 'Sand', priority: 'high', status: 'pending' }] },
  }
  await ask(project, [todos])
  const colour: AgentAction = { message: 'Which colour?', form: { properties: { colour: properties.colour } } }
  const declined = ask(project, [todos, colour, plan, { stop: 'cancelled' }])
  const question = await nextAsked(project, proposed)
  await inbox.reply({ id: question.id, text: 'Red' })
  await inbox.answer({ id: (await nextAsked(project, question)).id, decision: 'deny' })
  expect(await project.api.commits.get({ id: (await declined).id })).toMatchObject({
    status: 'done',
    parts: [{ title: 'Which colour?' }, { name: 'propose_plan' }],
  })
})

test("an agent's terminal, images, tokens and cost show, and the spending cap stops it", async ({ project }) => {
  await install(project, '--resume')
  const key = 'made-up-key-0123456789'
  const options = { env: { OPENAI_API_KEY: key } }
  const costs = (amount: number): AgentAction => ({
    update: { sessionUpdate: 'usage_update', used: 1, size: 10, cost: { amount, currency: 'USD' } },
  })
  const prints = (data: string): AgentAction => ({
    update: { sessionUpdate: 'tool_call_update', toolCallId: 't', _meta: { terminal_output: { data } } },
  })
  const runs: AgentAction = { update: { sessionUpdate: 'tool_call', toolCallId: 't', title: 'env', kind: 'execute' } }
  const content = { type: 'image', mimeType: 'image/png', data: 'aGk=' } as const
  const steps: AgentAction[] = [
    runs,
    prints(`KEY=${key.slice(0, 9)}`),
    prints(`${key.slice(9)}\nmade`),
    { update: { sessionUpdate: 'tool_call_update', toolCallId: 't', status: 'completed' } },
    { update: { sessionUpdate: 'agent_message_chunk', content } },
    { tokens: { inputTokens: 10, cachedReadTokens: 90, outputTokens: 5, totalTokens: 105 } },
    costs(1),
  ]
  expect(await project.api.commits.get({ id: (await ask(project, steps, options)).id })).toMatchObject({
    parts: [{ name: 'execute', output: 'KEY=[key hidden by Pleach]\nmade' }, { image: { base64: 'aGk=' } }],
    usage: { inputTokens: 100, cachedTokens: 90, outputTokens: 5, dollars: 1 },
  })

  // Its total goes on in a process that resumes the session.
  await project.api.settings.set({ path: ['limits', 'dollarsPerSession'], value: 4 })
  const stopped = await ask(
    project,
    [costs(2), runs, say('Cheap'), costs(5), runs, { hang: 'until cancelled' }],
    options,
  )
  expect(stopped).toMatchObject({ status: 'failed', error: expect.stringContaining('spending cap of $4') })
  expect((await project.locate()).branch.usage.dollars).toBe(5)
  expect((await ask(project, [], options)).error).toContain('has reached its spending cap')
  expect(await heard(project, 'prompted')).toHaveLength(2)
})
