import { expect } from 'vitest'
import type { ApprovalRequest } from '../../electron/agents/turn.ts'
import { runsUnasked } from '../../electron/turns/approvals.ts'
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
])('%j runs unasked in: %s', ([request, modes]) => {
  const leave = { rules: ['npm test'], hosts: ['docs.example.com', '*.example.org'], isBuiltIn: true }
  const unasked = ApproveMode.options.filter((mode) => runsUnasked({ ...command, ...request }, { ...leave, mode }))
  expect(unasked.join(' ')).toBe(modes)
})
