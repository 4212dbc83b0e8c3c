import { expect, test as pure } from 'vitest'
import { findBreak } from '../../electron/checks/bisect/search.ts'
import { fingerprint, merge, script, spawn, test } from '../sessions/story.ts'
import type { TestProject } from '../support/project.ts'
import { addUser, greetings, rename, setCheck } from './checked-project.ts'

async function bisect(project: TestProject, line: string, sessionId?: string) {
  const { branch } = await project.locate({ sessionId })
  return project.api.checks.bisect({ branchId: branch.id, command: ['sh', '-c', line] })
}

test('bisect names a turn, a hand edit, or that there is no break', async ({ project }) => {
  await project.write('old', '')
  const first = await project.exec('touch a')
  await project.write('by-hand', '')
  const second = await project.exec('touch b')
  await project.exec('touch undone')
  await project.api.operations.rewind({ id: second.id })
  const other = await project.exec('touch elsewhere', { branchId: (await project.locate({ fresh: true })).branch.id })
  const { sessionId } = first
  const branchId = (await project.locate({ sessionId })).branch.id
  const last = await project.exec('touch c', { branchId })
  await project.write('latest', '')
  const before = fingerprint(project.directory)
  const blame = (path: string) => bisect(project, `test ! -e ${path}`, sessionId)

  expect(await blame('b')).toMatchObject({ id: second.id, status: 'found', files: ['b'] })
  expect(await blame('by-hand')).toMatchObject({
    id: null,
    afterId: first.id,
    beforeId: second.id,
    text: expect.stringMatching(/^A hand edit between .*touch a.* and .*touch b/),
  })
  expect(await blame('latest')).toMatchObject({ status: 'hand-edit', afterId: last.id, beforeId: null })
  expect((await blame('elsewhere')).id).toBe(other.id)
  expect(await blame('old')).toMatchObject({ id: null, status: 'never-passed' })
  expect(await blame('undone')).toMatchObject({ id: null, status: 'passes', runs: 1 })
  expect(fingerprint(project.directory)).toEqual(before)
})

test('bisect looks past a reverted break, and names a revert that broke it', async ({ project }) => {
  await project.exec('touch a')
  const reverted = await project.exec('touch bad-1')
  const culprit = await project.exec('touch bad-2')
  const needed = await project.exec('touch needed')
  await project.api.operations.revert({ id: reverted.id })
  expect(await bisect(project, '! ls bad-*')).toMatchObject({ id: culprit.id, files: ['bad-2'] })
  const revert = await project.api.operations.revert({ id: needed.id })
  expect((await bisect(project, 'test -e needed')).id).toBe(revert.id)
  await project.api.operations.restore({ id: reverted.id })
  expect((await bisect(project, 'test ! -e bad-1')).id).toBe(reverted.id)
})

test('bisect enters merged branches, and names a merge whose sides each pass', async ({ project, model: _model }) => {
  await greetings(project)
  await setCheck(project, '')
  const task = await spawn(project, 'task', addUser)
  const culprit = await project.exec('touch bad', { branchId: task.branchId })
  await project.exec('touch more', { branchId: task.branchId })
  await project.exec(rename)
  const merged = await merge(project, ['task'])
  // Its sub-agent starts from files that hold half of this turn.
  const halves = await project.run(
    script(['write', { path: 'half', content: '' }], ['spawn_agent', { label: 'idle', prompt: 'Rest.' }]),
  )

  expect(await bisect(project, 'test ! -e bad')).toMatchObject({
    id: culprit.id,
    text: expect.stringContaining('on task'),
  })
  expect(await bisect(project, 'sh check.sh')).toMatchObject({
    id: merged.id,
    text: expect.stringContaining('fail together'),
  })
  expect((await bisect(project, 'test ! -e half')).id).toBe(halves.id)
  await project.api.operations.revert({ id: culprit.id })
  expect([await project.exists('bad'), await project.exists('more')]).toEqual([false, true])
})

pure.for([
  ['+-', 1],
  ['+++++++---', 7],
  ['+---------', 1],
  ['+--+++++--', 8],
  ['---+------', 4],
  ['----------', undefined],
  ['-', undefined],
  [`+${'+'.repeat(300)}${'-'.repeat(700)}`, 301],
] as const)('the search for the break in line %#', async ([line, expected]) => {
  const tried: number[] = []
  const found = await findBreak(
    [...Array(line.length).keys()],
    async (index) => tried.push(index) > 0 && line[index] === '+',
  )
  expect(found?.[1]).toBe(expected)
  expect(tried.length).toBeLessThanOrEqual(20)
})
