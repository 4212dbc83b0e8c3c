import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import type { Written } from '../../electron/processes/writers.ts'
import { TurnBackup } from '../../electron/turns/backup.ts'
import type { AgentAction } from '../protocols/scripted-agent.ts'
import { pleach } from '../support/cli.ts'
import { test } from '../support/project.ts'

/** Calls end with this list, or with null as on a system that cannot say who wrote a file. */
function endCallsWith(written: Written | null): void {
  // oxlint-disable-next-line typescript/unbound-method -- it is called on the spy's own `this`
  const { end } = TurnBackup.prototype
  const spy = vi.spyOn(TurnBackup.prototype, 'end').mockImplementation(function (this: TurnBackup, callId) {
    return end.call(this, callId, written)
  })
  onTestFinished(() => spy.mockRestore())
}

test('a turn lists only what it was seen to write, also out of sight and where no watch hears', async ({ project }) => {
  endCallsWith({ paths: ['.cache/x', 'linked', 'lost'], trees: [], shared: ['lost'] })
  await project.write('.gitignore', 'node_modules\n.cache\n')
  for (const name of ['linked', 'mine', 'unheard']) await project.write(name, 'old\n')
  const unheard = 'for f in linked unheard; do ln $f ../$f; echo new >../$f; rm ../$f; done'
  const { id } = await project.exec(
    `mkdir .cache node_modules; touch .cache/x node_modules/y; echo new >mine; ${unheard}`,
  )

  const { files } = await project.api.operations.revert({ id })
  expect(files.map(({ path }) => path)).toEqual(['linked'])
  expect([await project.read('mine'), await project.read('unheard')]).toEqual(['new\n', 'new\n'])
  expect((await project.api.commits.get({ id })).uncovered.map(({ path }) => path)).toEqual(['.cache', 'lost'])
})

test("nothing takes back a change that may be the user's until they have chosen", async ({ project }) => {
  endCallsWith(null)
  const { operations } = project.api
  await project.write('a.txt', 'a\n')
  await project.write('gone/old.txt', 'old\n')
  const first = await project.exec('true')
  const { id } = await project.exec('echo x >a.txt; rm -r gone; mkdir new; echo mine >new/mine.txt; echo x >new/x.txt')
  const branchId = (await project.locate()).branch.id
  const unsure = ['a.txt', 'gone/old.txt', 'new/mine.txt', 'new/x.txt']
  const refusal = { status: 'conflict', id: null, conflicts: [], unsure }

  const shown = await operations.revert({ id, resolve: 'take' })
  expect(shown).toMatchObject(refusal)
  expect(await operations.rewind({ id: first.id })).toMatchObject(refusal)
  expect(await operations.undo({ branchId })).toMatchObject(refusal)
  const one = { ...refusal, unsure: ['a.txt'] }
  expect(await operations.revert({ id, files: ['a.txt'] })).toMatchObject(one)
  const blob = shown.files[0]!.before!.blob
  expect(await operations.revertFile({ branchId, path: 'a.txt', blob })).toMatchObject(one)
  await expect(operations.revert({ id, unsure: 'take', keep: ['mine.txt'] })).rejects.toThrow('Cannot keep mine.txt')
  expect(await operations.revert({ id, unsure: 'keep' })).toMatchObject({ status: 'applied', id: null })
  expect([await project.read('a.txt'), await project.exists('gone')]).toEqual(['x\n', false])

  // A restore brings back, so it asks nothing. The next revert asks again.
  expect(await operations.revert({ id, unsure: 'take', plan: shown.plan })).toMatchObject({ status: 'applied' })
  expect(await project.exists('new')).toBe(false)
  expect(await operations.restore({ id })).toMatchObject({ status: 'applied', unsure: [] })
  const asked = await pleach(project, 'revert', id)
  expect(asked.exitCode).toBe(3)
  expect(asked.stdout).toMatch(/cannot tell by whom[^]*\? new\/mine\.txt[^]*--unsure take/)
  expect((await pleach(project, 'revert', id, '--keep', 'new/mine.txt', '--keep', 'gone')).exitCode).toBe(0)
  expect([await project.read('a.txt'), await project.read('new/mine.txt')]).toEqual(['a\n', 'mine\n'])
  expect([await project.exists('new/x.txt'), await project.exists('gone')]).toEqual([false, false])

  // Only what is still in the files is in question.
  expect((await operations.rewind({ id: first.id })).unsure).toEqual(['gone/old.txt', 'new/mine.txt'])
})

test('without a monitor, only the edits that another agent reports are surely its own', async ({ project }) => {
  endCallsWith(null)
  const command = [process.execPath, join(import.meta.dirname, '../protocols/scripted-agent.ts')]
  await project.api.settings.set({ path: ['agents', 'scripted'], value: { command } })
  const calls = [
    ['edited.txt', 'edit', 'completed'],
    ['failed.txt', 'edit', 'failed'],
    ['read.txt', 'read', 'completed'],
  ] as const
  const steps = calls.flatMap(([name, kind, status]): AgentAction[] => {
    const locations = [{ path: join(project.directory, name) }]
    return [
      { update: { sessionUpdate: 'tool_call', toolCallId: name, title: name, kind, locations } },
      { write: name, text: 'text' },
      { update: { sessionUpdate: 'tool_call_update', toolCallId: name, status } },
    ]
  })
  const { id } = await project.run(`do: ${JSON.stringify(steps)}`, { agent: 'scripted' })

  const { files, unsure } = await project.api.operations.revert({ id, unsure: 'keep' })
  expect([files.map(({ path }) => path), unsure]).toEqual([['edited.txt'], ['failed.txt', 'read.txt']])
})
