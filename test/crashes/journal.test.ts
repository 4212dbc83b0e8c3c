import { expect } from 'vitest'
import { shareOf } from '../support/thorough.ts'
import { crashSteps } from './killable-project.ts'
import { readFiles, test } from './killable.ts'
import { journaled, seed } from './scenarios.ts'

test.for(Object.entries(journaled))(
  '%s is whole or absent after a kill at each step of the journal',
  { timeout: 10 * 60_000 },
  async ([name, prepare], { project }) => {
    await seed(project)
    await project.start()
    for (const step of shareOf(crashSteps, Object.keys(journaled).indexOf(name))) {
      const scenario = await prepare(project, step)
      await project.killAtStep(step, () => scenario.run())
      await project.start()
      expect(await scenario.judge(), step).toBe(step === 'saved' ? 'absent' : 'whole')
    }
    expect(await project.git('status', '--porcelain')).toBe('')
  },
)

test('recovery may be killed too, and keeps an edit made while the host was down', async ({ project }) => {
  await seed(project)
  await project.write('kept/1.txt', '1\n2\n3\n')
  const start = await readFiles(project.directory)
  await project.start({ env: { PLEACH_CRASH_AT: 'journaled' } })
  const { id } = await project.exec('echo turn > kept/0.txt; echo turn >> kept/1.txt')
  await expect(project.api.operations.revert({ id })).rejects.toMatchObject({ code: 'HostError' })
  await project.end()
  await project.write('kept/1.txt', 'typed after the crash\n1\n2\n3\nturn\n')

  await expect(project.start({ env: { PLEACH_CRASH_AT: 'written' } })).rejects.toThrow('SIGKILL')
  await project.start()
  expect(await readFiles(project.directory)).toEqual({
    ...start,
    'kept/1.txt': expect.stringMatching(/typed after the crash\n1\n2\n3\n$/),
  })
  const revert = await project.api.commits.get({ id: (await project.locate()).branch.headId! })
  expect(revert).toMatchObject({
    kind: 'revert',
    files: [{ path: 'kept/0.txt' }, { path: 'kept/1.txt' }],
    uncovered: [],
  })
})
