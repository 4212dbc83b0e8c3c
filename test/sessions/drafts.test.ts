import { expect } from 'vitest'
import { connect } from '../support/connect.ts'
import { serve, test as hostTest } from '../support/host.ts'
import { pixel } from '../support/images.ts'
import { test, undo } from './story.ts'

test('a draft keeps its images while only its text is saved', async ({ project }) => {
  const branchId = (await project.locate()).branch.id
  await project.api.branches.saveDraft({ branchId, text: 'Look', images: [pixel] })
  await project.api.branches.saveDraft({ branchId, text: 'Look at this' })
  await project.restart()
  expect(await project.api.branches.draft({ branchId })).toEqual({
    text: 'Look at this',
    images: [pixel],
    returned: [],
  })
})

test('stopped messages wait whole beside the draft until it takes them, and a removed one is gone', async ({
  project,
}) => {
  const { turns, branches } = project.api
  const branchId = (await project.locate()).branch.id
  const send = (prompt: string) => turns.send({ branchId, prompt, images: [pixel] })
  const returned = async () => (await branches.draft({ branchId })).returned
  await send('!sleep 600')
  const [removed, edited, last] = [await send('!echo removed'), await send('!echo edited'), await send('!echo last')]
  expect(await returned()).toEqual([])

  await turns.unqueue({ id: removed.id })
  await turns.unqueue({ id: edited.id, keep: true })
  expect(await turns.stop({ branchId })).toEqual(['!echo last'])
  await branches.saveDraft({ branchId, text: 'Typed meanwhile' })
  expect(await returned()).toEqual([
    { id: edited.id, text: '!echo edited', images: [pixel] },
    { id: last.id, text: '!echo last', images: [pixel] },
  ])
  await branches.saveDraft({ branchId, text: '!echo edited', taken: [edited.id] })
  expect(await returned()).toMatchObject([{ id: last.id }])
})

test('undoing a rewind keeps a draft that was written on the branch set aside', async ({ project }) => {
  const { id, sessionId } = await project.exec('echo 1 >a.txt')
  await project.exec('echo 2 >a.txt')
  await project.api.operations.rewind({ id })
  const branchId = (await project.api.sessions.get({ sessionId })).branches.at(-1)!.id
  await project.api.branches.saveDraft({ branchId, text: 'A long thought' })
  await undo(project)
  expect(await project.read('a.txt')).toBe('2\n')
  expect(await project.api.branches.draft({ branchId })).toMatchObject({ text: 'A long thought' })
})

hostTest('what was queued when a host was killed returns', async ({ scratch }) => {
  const images = [pixel]
  const killed = await serve(scratch)
  const api = connect(killed)
  const branchId = (await api.sessions.locate({ directory: scratch.directory })).branch.id
  for (const prompt of ['!sleep 600', '!echo one', '!echo two']) await api.turns.send({ branchId, prompt, images })
  killed.child.kill('SIGKILL')
  await killed.child

  expect((await connect(await serve(scratch)).branches.draft({ branchId })).returned).toMatchObject([
    { text: '!echo one', images },
    { text: '!echo two', images },
  ])
})
