import { expect } from 'vitest'
import { coverageOf } from '../../electron/agents/approval-rules.ts'
import type { ApprovalRequest } from '../../electron/agents/turn.ts'
import { runsUnasked } from '../../electron/turns/leave.ts'
import type { Message } from '../../electron/turns/message.ts'
import { ApproveMode } from '../../shared/settings.ts'
import { patiently } from '../support/host.ts'
import type { TestProject } from '../support/project.ts'
import { script, spawn, test } from './story.ts'

const shell = (command: string) => ['shell', { command }]

async function waiting(project: TestProject, count: number) {
  const approvals = async () => (await project.api.inbox.list()).flatMap((item) => item.approval ?? [])
  await expect.poll(approvals, patiently).toHaveLength(count)
  return approvals()
}

test('"always allow" also answers the other agents that wait for the same', async ({ project, model: _model }) => {
  await project.repo()
  const ask = (label: string, command: string) => spawn(project, label, script(shell(command)), { approve: 'ask' })
  const agents = [ask('red', 'git status'), ask('blue', 'git status --short'), ask('green', 'mkdir made')]
  const first = (await waiting(project, 3)).find(({ detail }) => detail === 'git status')!
  await project.api.inbox.answer({ id: first.id, decision: 'always' })
  await Promise.all(agents.slice(0, 2))

  const [left] = await waiting(project, 1)
  expect(left!.detail).toBe('mkdir made')
  await project.api.inbox.answer({ id: left!.id, decision: 'deny' })
  expect((await agents[2]!).files).toEqual([])
})

test('a new approval mode holds for the turn that is running', async ({ project, model: _model }) => {
  const branchId = (await project.locate()).branch.id
  const pause = 'touch first; until [ -e ../go ]; do sleep 0.05; done'
  const turn = project.run(script(shell(pause), shell('touch second')), { approve: 'ask' })
  await waiting(project, 1)
  await project.api.branches.configure({ branchId, approve: 'all' })
  await expect.poll(() => project.exists('first'), patiently).toBe(true)

  await project.api.branches.configure({ branchId, approve: 'edits' })
  await project.write('../go', '')
  const [second] = await waiting(project, 1)
  await project.api.inbox.answer({ id: second!.id, decision: 'deny' })
  expect((await turn).files).toEqual([{ path: 'first', change: 'added' }])
})

const command: ApprovalRequest = { callId: 'c', tool: 'shell', kind: 'shell', title: '', detail: 'make' }

test.for<[Partial<ApprovalRequest>, string]>([
  [{ kind: 'edit', tool: 'edit' }, 'edits auto all'],
  [{ sandboxed: true }, 'auto all'],
  [{}, 'all'],
  [{ detail: 'npm test' }, 'ask edits auto all'],
  [{ detail: 'npm test', outside: 'It needs Docker' }, 'all'],
  [{ kind: 'secret', detail: '.env', sandboxed: true }, 'all'],
  [{ kind: 'other', tool: 'merge_branches' }, 'auto all'],
  [{ kind: 'other', tool: 'mcp__notes__save' }, 'all'],
  [{ kind: 'host', detail: 'Docs.Example.com.' }, 'ask edits auto all'],
  [{ kind: 'host', detail: 'a.b.example.org' }, 'ask edits auto all'],
  [{ kind: 'host', detail: 'example.org', sandboxed: true }, 'all'],
  [{ kind: 'host', detail: 'notexample.org' }, 'all'],
  [{ kind: 'host', detail: 'a.docs.example.com' }, 'all'],
])('%j runs unasked in: %s', async ([request, modes]) => {
  const leave = { rules: ['npm test'], hosts: ['docs.example.com', '*.example.org'], isBuiltIn: true }
  const whole = { ...command, ...request }
  const coverage = await coverageOf(whole)
  const unasked = ApproveMode.options.filter((mode) => runsUnasked(whole, { ...leave, mode }, coverage))
  expect(unasked.join(' ')).toBe(modes)
})

test('a host is asked about once: Allow holds for the session, Deny for the turn, Always for the project', async ({
  project,
}) => {
  await project.repo()
  const { approvals, db } = project.context
  const main = db.commits.get((await project.exec('true')).id)
  const sub = db.commits.get((await spawn(project, 'red', 'true')).id)
  const { sessionId } = main
  const newTurn = (unattended = false) =>
    ({ approve: 'auto', runner: { agent: 'builtin' }, input: { unattended, branchId: main.branchId } }) as Message
  const [turn, subTurn, stop] = [newTurn(), newTurn(), new AbortController()]
  const reach = (host: string, message = turn, commit = main, signal = new AbortController().signal) =>
    approvals.seek(message, commit, { ...command, kind: 'host', title: 'make', detail: host }, signal)
  async function answer(decision: 'allow' | 'always' | 'deny', reason?: string) {
    await project.api.inbox.answer({ id: (await waiting(project, 1))[0]!.id, decision, reason })
  }

  // The question outlives the agent that put it first.
  const first = reach('a.example.com', turn, main, stop.signal)
  const others = [reach('A.example.com', subTurn, sub), reach('a.example.com', subTurn, sub)]
  await waiting(project, 1)
  stop.abort()
  expect(await first).toContain('stopped')
  await answer('allow')
  expect(await Promise.all([...others, reach('a.example.com', newTurn())])).toEqual([null, null, null])

  const denied = [reach('b.example.com'), reach('b.example.com', subTurn, sub)]
  await answer('deny', 'Use the mirror.')
  const told = 'The user declined the connection to b.example.com, and said: Use the mirror.'
  expect(await Promise.all([...denied, reach('b.example.com')])).toEqual([told, told, told])
  expect(await reach('b.example.com', newTurn(true))).toContain('allowed hosts')
  const later = reach('b.example.com', newTurn())
  await answer('always')
  expect(await later).toBeNull()

  // A command cannot have a wildcard stored by asking for one.
  const wildcard = reach('*.example.com')
  await answer('always')
  await wildcard
  await project.restart()
  const other = (await project.locate({ fresh: true })).session.id
  const allowedIn = (id: string) =>
    ['a', 'b', 'c'].filter((name) => project.context.approvals.allowsHost(id, `${name}.example.com`))
  expect([allowedIn(sessionId), allowedIn(other)]).toEqual([['a', 'b'], ['b']])
})
