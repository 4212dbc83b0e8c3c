import { renameSync } from 'node:fs'
import { expect } from 'vitest'
import { whenWriting } from './story.ts'
import { test } from './story.ts'

test('a turn whose last snapshot failed is not reverted as if it had changed nothing', async ({ project }) => {
  const limit = (value: number) => project.api.settings.set({ path: ['limits', 'workspaceFiles'], value })
  await project.write('a.txt', 'a\n')
  await limit(5)
  const turn = await project.exec('rm a.txt; touch 1 2 3 4 5 6 7 8')
  expect(turn.status).toBe('failed')
  await limit(100)
  await expect(project.api.operations.revert({ id: turn.id })).rejects.toMatchObject({ code: 'SnapshotError' })
  await project.api.operations.revert({ id: turn.id, resolve: 'take' })
  expect([await project.read('a.txt'), await project.exists('1')]).toEqual(['a\n', false])
})

test('a revert that failed is not finished by a later start, over the turns made since', async ({ project }) => {
  const turn = await project.exec('touch a.txt $(seq 500)')
  const away = `${project.directory}-away`
  // The folder vanishes between the plan and its first write, so that taking the writes back fails too.
  whenWriting(project, () => renameSync(project.directory, away))
  await expect(project.api.operations.revert({ id: turn.id })).rejects.toThrow(
    /Cannot write.*Taking it back failed too/s,
  )
  renameSync(away, project.directory)
  const later = await project.exec('echo b >b.txt')
  await project.restart()
  expect([(await project.locate()).branch.headId, await project.exists('a.txt')]).toEqual([later.id, true])
})

test('a command with a huge output ends with a text of bounded size', async ({ project }) => {
  const { status, text } = await project.exec('yes 0123456789 | head -c 20000000; echo end')
  expect([status, text.length < 2_000_000, text.trimEnd().endsWith('end')]).toEqual(['done', true, true])
})
