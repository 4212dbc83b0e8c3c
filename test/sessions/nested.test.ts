import { expect } from 'vitest'
import { gateIn } from '../worktrees/worktree-steps.ts'
import { branchesOf, modelInput, script, spawn, test } from './story.ts'

test("a sub-agent's own sub-agent starts from its files, and is not merged unasked", async ({ project, model }) => {
  await project.repo()
  const { id: fromCommitId } = await project.exec('echo first >first.txt')
  const inner = script(['shell', { command: 'cp outer.txt inner.txt' }])
  const outer = script(
    ['write', { path: 'outer.txt', content: 'outer' }],
    ['spawn_agent', { label: 'inner', prompt: inner }],
  )
  expect(await spawn(project, 'outer', outer, { merge: true, fromCommitId })).toMatchObject({
    merge: { status: 'applied' },
  })
  expect((await branchesOf(project)).find(({ label }) => label === 'inner')).toMatchObject({
    status: 'done',
    files: [{ path: 'inner.txt' }],
  })
  expect([await project.exists('outer.txt'), await project.exists('inner.txt')]).toEqual([true, false])
  expect(model.rejected).toEqual([])
})

test('a model hears that its sub-agent was discarded, and cannot merge it', async ({ project, model }) => {
  await project.repo()
  const gate = gateIn(project, 'half')
  const task = script(['shell', { command: `touch half.txt; ${gate.command}` }])
  const news = '[Pleach] The user discarded the sub-agent "red". Do not merge its branch.'
  model.answer(news, ['merge_branches', { branches: ['red'] }])
  const parent = project.run(script(['spawn_agent', { label: 'red', prompt: task }]))
  await expect.poll(gate.isReached).toBe(true)
  const red = (await branchesOf(project)).find(({ label }) => label === 'red')!
  await project.api.branches.discard({ branchId: red.id })
  await parent
  expect(await modelInput(project)).toMatch(/discarded the sub-agent.*only the user can merge it/)
  expect(await project.exists('half.txt')).toBe(false)
  expect(model.rejected).toEqual([])
})

test('closing a project ends the turn that waits there for approval', async ({ project, model }) => {
  const turn = project.run(script(['shell', { command: 'touch asked' }]), { approve: 'ask' })
  const { projectId } = (await project.locate()).session
  const waiting = async () => (await project.api.inbox.list()).filter((item) => item.projectId === projectId)
  await expect.poll(waiting).toMatchObject([{ kind: 'approval' }])
  await project.api.projects.close({ projectId })
  expect([(await turn).status, await waiting(), await project.exists('asked')]).toEqual(['interrupted', [], false])
  expect(model.rejected).toEqual([])
})
