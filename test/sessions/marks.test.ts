import { readdirSync } from 'node:fs'
import { expect } from 'vitest'
import { test, type TestProject } from '../support/project.ts'
import { branchesOf, merge, modelInput, redo, spawn, undo } from './story.ts'

const write = (project: TestProject, name: string) => project.exec(`echo ${name} >${name}`)
const namesIn = (directory: string): string[] => readdirSync(directory).filter((name) => name !== '.git')
const isReverted = async (project: TestProject, { id }: { id: string }): Promise<boolean> =>
  (await project.locate()).branch.revertedIds.includes(id)

async function rewindToBefore(project: TestProject, { id }: { id: string }) {
  const { parentIds } = await project.api.commits.get({ id })
  return project.api.operations.rewind({ id: parentIds[0]!, branchId: (await project.locate()).branch.id })
}

test('undoing the rewind of an edited message takes back the new turn with its files', async ({ project }) => {
  await write(project, 'first')
  const { operationId } = await rewindToBefore(project, await write(project, 'old'))
  await write(project, 'new')
  await undo(project, { id: operationId })
  expect(namesIn(project.directory)).toEqual(['first', 'old'])
  expect(await modelInput(project)).toContain('echo old')
  expect(await modelInput(project)).not.toContain('echo new')
})

test('a turn that was set aside cannot be undone, and comes back in force with its file', async ({ project }) => {
  await write(project, 'first')
  const [second, third] = [await write(project, 'second'), await write(project, 'third')]
  const { operationId } = await rewindToBefore(project, second)
  await write(project, 'new')
  const branchId = (await project.locate()).branch.id
  await expect(undo(project, { id: third.id, branchId })).rejects.toThrow('it was set aside')
  await undo(project, { id: operationId })
  expect([await isReverted(project, third), await project.exists('third')]).toEqual([false, true])
  await project.api.operations.revert({ id: third.id })
  expect(namesIn(project.directory)).toEqual(['first', 'second'])
})

test('retrying a turn leaves an earlier one reverted, and the model hears so', async ({ project }) => {
  const [first, second] = [await write(project, 'first'), await write(project, 'second')]
  await project.api.operations.revert({ id: first.id })
  await rewindToBefore(project, second)
  await write(project, 'second')
  expect(namesIn(project.directory)).toEqual(['second'])
  expect(await isReverted(project, first)).toBe(true)
  expect(await modelInput(project)).toMatch(/The user reverted [^\n]{0,12}echo first/)
})

test('a revert that keeps the only file marks nothing, and tells the model nothing', async ({ project }) => {
  const turn = await write(project, 'first')
  await project.write('first', 'mine\n')
  const outcome = await project.api.operations.revert({ id: turn.id, resolve: 'keep' })
  expect(outcome).toMatchObject({ id: null, text: expect.stringContaining('stays in force') })
  expect(await isReverted(project, turn)).toBe(false)
  expect(await modelInput(project)).not.toContain('reverted')
})

test('the model hears which turn was restored, and the restore can be undone', async ({ project }) => {
  const turn = await write(project, 'first')
  await project.api.operations.revert({ id: turn.id })
  const { operationId } = await project.api.operations.restore({ id: turn.id })
  expect(await modelInput(project)).toMatch(/The user restored [^\n]{0,12}echo first/)
  await undo(project, { id: operationId })
  expect([await isReverted(project, turn), await project.exists('first')]).toEqual([true, false])
})

test('a redo names the operation that undoes it again', async ({ project }) => {
  await write(project, 'first')
  await undo(project)
  await undo(project, { id: (await redo(project)).operationId })
  expect(await project.exists('first')).toBe(false)
})

test("a rewind to a set-aside branch's last turn gives it back to the branch that asks", async ({ project }) => {
  const turn = await write(project, 'old')
  await rewindToBefore(project, turn)
  await write(project, 'new')
  await project.api.operations.rewind({ id: turn.id, branchId: (await project.locate()).branch.id })
  expect(namesIn(project.directory)).toEqual(['old'])
})

test('a rewind to before a merge opens its sub-agents again, and its undo closes them', async ({ project }) => {
  const turn = await write(project, 'first')
  const { branchId } = await spawn(project, 'red', 'echo red >red')
  const status = async () => (await branchesOf(project)).find(({ id }) => id === branchId)!.status
  await merge(project, [branchId])
  await project.api.operations.rewind({ id: turn.id })
  expect([await status(), await project.exists('red')]).toEqual(['done', false])
  await undo(project)
  expect([await status(), await project.exists('red')]).toEqual(['merged', true])
})

test('a restore brings back the edit that a redone revert overwrote', async ({ project }) => {
  const turn = await write(project, 'first')
  await project.api.operations.revert({ id: turn.id })
  await undo(project)
  await project.write('first', 'mine\n')
  await redo(project, { resolve: 'take' })
  await project.api.operations.restore({ id: turn.id })
  expect(await project.read('first')).toBe('mine\n')
})

test('a turn whose restore found its file there already can be reverted again', async ({ project }) => {
  const turn = await write(project, 'first')
  await project.api.operations.revert({ id: turn.id })
  await project.write('first', 'first\n')
  await project.api.operations.restore({ id: turn.id })
  expect(await isReverted(project, turn)).toBe(false)
  await project.api.operations.revert({ id: turn.id })
  expect([await isReverted(project, turn), await project.exists('first')]).toEqual([true, false])
})

test('a rewind finds no conflict in a file that is gone on both sides', async ({ project }) => {
  const turn = await write(project, 'first')
  await project.write('first', 'mine\n')
  await project.api.operations.revert({ id: turn.id, resolve: 'take' })
  expect(await rewindToBefore(project, turn)).toMatchObject({ status: 'applied', files: [] })
})

test("a merge that keeps a turn's only file does not bring a fork's revert of it", async ({ project }) => {
  const turn = await write(project, 'first')
  const { branchId } = await project.api.branches.fork({ commitId: turn.id })
  await project.api.operations.revert({ id: turn.id, branchId })
  await project.write('first', 'mine\n')
  await merge(project, [branchId], { resolve: 'keep' })
  expect([await isReverted(project, turn), await project.read('first')]).toEqual([false, 'mine\n'])
  expect(await modelInput(project)).toContain('stays in force')
})

test('a fork that merged main and undid that neither deletes nor restores anything there', async ({ project }) => {
  const { branchId } = await project.api.branches.fork({ commitId: (await write(project, 'first')).id })
  await write(project, 'second')
  await project.api.operations.revert({ id: (await write(project, 'third')).id })
  await merge(project, [(await project.locate()).branch.id], { into: branchId })
  await project.api.operations.undo({ branchId })
  await project.exec('echo own >own', { branchId })
  await merge(project, [branchId])
  expect(namesIn(project.directory)).toEqual(['first', 'own', 'second'])
  expect(await modelInput(project)).not.toContain('restored')
})

test("undoing a revert brings back the edit that its turn's undo overwrote", async ({ project }) => {
  const turn = await write(project, 'first')
  const { operationId } = await project.api.operations.revert({ id: turn.id })
  await redo(project, { id: turn.id })
  await project.write('first', 'mine\n')
  await undo(project, { id: turn.id, resolve: 'take' })
  await undo(project, { id: operationId })
  expect([await isReverted(project, turn), await project.read('first')]).toEqual([false, 'mine\n'])
})

test("the model hears of a revert that comes with a sub-agent's files", async ({ project }) => {
  const turn = await write(project, 'first')
  const fork = await project.api.branches.fork({ commitId: turn.id })
  await project.api.operations.revert({ id: turn.id })
  await merge(project, [(await spawn(project, 'red', 'echo red >red')).branchId], { into: fork.branchId })
  expect(namesIn(fork.directory)).toEqual(['red'])
  const { headId, revertedIds } = (await project.locate({ directory: fork.directory })).branch
  expect(revertedIds).toEqual([turn.id])
  expect(JSON.stringify(await project.api.commits.context({ id: headId! }))).toContain('The user reverted')
})

test("a sub-agent's merge does not bring again a revert that a rewind took back", async ({ project }) => {
  const turn = await write(project, 'first')
  await project.api.operations.revert({ id: turn.id })
  const { branchId } = await spawn(project, 'red', 'echo red >red')
  await project.api.operations.rewind({ id: turn.id })
  await merge(project, [branchId])
  expect([await isReverted(project, turn), namesIn(project.directory)]).toEqual([false, ['first', 'red']])
})

test("a sub-agent's merge leaves a turn that was restored after a rewind", async ({ project }) => {
  const turn = await write(project, 'first')
  await undo(project)
  const { branchId } = await spawn(project, 'red', 'echo red >red')
  await merge(project, [branchId])
  await project.api.operations.rewind({ id: turn.id })
  await project.api.operations.restore({ id: turn.id })
  await merge(project, [branchId])
  expect([await isReverted(project, turn), namesIn(project.directory)]).toEqual([false, ['first', 'red']])
})

test("a fork's revert and its undo do not restore a turn that the target has reverted", async ({ project }) => {
  const turn = await write(project, 'first')
  const { branchId } = await project.api.branches.fork({ commitId: turn.id })
  await project.api.operations.revert({ id: turn.id })
  await project.api.operations.revert({ id: turn.id, branchId })
  await project.api.operations.undo({ branchId })
  await project.exec('echo own >own', { branchId })
  await merge(project, [branchId])
  expect([await isReverted(project, turn), namesIn(project.directory)]).toEqual([true, ['own']])
})

test("a conflict's choice that brings a reverted turn's files back restores it", async ({ project }) => {
  const turn = await write(project, 'first')
  const { branchId } = await project.api.branches.fork({ commitId: turn.id })
  await project.api.operations.revert({ id: turn.id })
  await project.exec('echo more >>first', { branchId })
  await merge(project, [branchId], { resolve: 'take' })
  expect([await isReverted(project, turn), await project.read('first')]).toEqual([false, 'first\nmore\n'])
})

test('an undone merge can be made again, though its source has merged the target since', async ({ project }) => {
  const { branchId } = await project.api.branches.fork({ commitId: (await write(project, 'first')).id })
  await project.exec('echo own >own', { branchId })
  const { id } = await merge(project, [branchId])
  await write(project, 'second')
  await merge(project, [(await project.locate()).branch.id], { into: branchId })
  await project.api.operations.revert({ id: id! })
  expect((await merge(project, [(await project.locate()).branch.id], { into: branchId, dryRun: true })).files).toEqual(
    [],
  )
  await merge(project, [branchId])
  expect(namesIn(project.directory)).toEqual(['first', 'own', 'second'])
})

test('merging a retry that was set aside leaves the first try, which the user has committed', async ({ project }) => {
  await project.repo()
  await project.exec('true')
  const first = await write(project, 'first')
  await project.repo()
  const { operationId } = await rewindToBefore(project, first)
  await write(project, 'second')
  await project.api.operations.undo({ id: operationId! })
  await merge(project, [(await branchesOf(project)).findLast(({ kind }) => kind === 'rewound')!.id])
  expect(namesIn(project.directory)).toEqual(['first', 'second'])
})
