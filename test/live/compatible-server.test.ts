import { expect } from 'vitest'
import { testInOwnHost as base, type TestProject } from '../support/project.ts'

// A real model may be weak, so these check what Pleach promises whatever it says, not whether it solves the task.

function required(name: string): string {
  const value = process.env[name]
  if (!value) throw new Error(`Set ${name}. See "A real model" in docs/tests.md.`)
  return value
}

const server = {
  PLEACH_BASE_URL: required('PLEACH_LIVE_URL'),
  PLEACH_MODEL: `compatible/${required('PLEACH_LIVE_MODEL')}`,
  PLEACH_API_KEY: process.env.PLEACH_LIVE_KEY ?? '',
}
const windowTokens = Number(required('PLEACH_LIVE_CONTEXT'))

const test = base.extend<{ live: TestProject }>({
  live: async ({ project }, use) => {
    Object.assign(project.env, server)
    await project.restart()
    await project.write('notes.txt', 'The colour is red.\n')
    await project.repo()
    await project.api.settings.set({ path: ['limits', 'stepsPerTurn'], value: 4 })
    await use(project)
  },
})

/** A real model's shell commands are refused, since they would run on this computer. */
const editsOnly = { approve: 'edits', unattended: true } as const

/** Each line takes a dozen tokens or more. */
const overlong = Array.from(
  { length: windowTokens / 10 },
  (_, n) => `Order ${n} was shipped late, and its customer asked for a refund.`,
).join('\n')

/** No error, or one of those that a rambling model earns. */
const modelsOwnFault = /^$|limit of 4 steps|cut off at the length/

test('the server lists the model', async ({ live }) => {
  expect(await live.api.models.list({ provider: 'compatible' })).toContain(server.PLEACH_MODEL)
})

test('a reply arrives with its token counts', async ({ live }) => {
  const turn = await live.run('Say hello in one short sentence.', editsOnly)
  expect(turn.error ?? '').toMatch(modelsOwnFault)
  expect((await live.api.commits.get({ id: turn.id })).parts).not.toEqual([])
  expect(Math.min(turn.usage.inputTokens, turn.usage.outputTokens)).toBeGreaterThan(0)
})

test('every call gets a result, the server accepts the history, and a revert is exact', async ({ live }) => {
  const turn = await live.run('Use the edit tool to replace "red" with "blue" in @notes.txt', editsOnly)
  expect(turn.error ?? '').toMatch(modelsOwnFault)
  const calls = (await live.api.commits.get({ id: turn.id })).parts.filter((part) => part.type === 'tool')
  console.info(calls.map(({ name, input, status }) => `${name} ${JSON.stringify(input)}: ${status}`).join('\n'))
  expect(calls.filter(({ status }) => status === 'pending' || status === 'running')).toEqual([])
  if (turn.files.length > 0) await live.api.operations.revert({ id: turn.id })
  expect(await live.git('status', '--porcelain')).toBe('')
  expect((await live.run('Thank you. Answer in one word.', editsOnly)).error ?? '').toMatch(modelsOwnFault)
})

test('a message larger than the context is refused in plain words', async ({ live }) => {
  const turn = await live.run(overlong, editsOnly)
  expect(turn).toMatchObject({ status: 'failed', error: expect.stringContaining("does not fit the model's context") })
})

test('a history larger than the context is compacted, and the turn goes on', async ({ live }) => {
  await live.run(overlong, editsOnly)
  const turn = await live.run('Say hello in one short sentence.', editsOnly)
  const nodes = await live.api.sessions.graph({ sessionId: turn.sessionId })
  expect(nodes.find(({ kind }) => kind === 'compaction')?.status).toBe('done')
  expect(turn.error ?? '').toMatch(modelsOwnFault)
})
