import { expect } from 'vitest'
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
