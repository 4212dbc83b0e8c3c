import { expect } from 'vitest'
import { pleach, pleachJson } from '../support/cli.ts'
import { test } from '../support/project.ts'
import { addUser, greetings, rename } from './checked-project.ts'
import { spawn } from '../sessions/story.ts'

test('check, merge --check and bisect answer people and scripts', async ({ project }) => {
  await greetings(project)
  await spawn(project, 'adds', addUser)
  const { id } = await project.exec(rename)
  const [passes, fails, refused, found, wrong] = await Promise.all([
    pleach(project, 'check'),
    pleachJson(project, 'check', id.slice(0, 8), '--', 'grep', 'greet', 'lib.sh'),
    pleach(project, 'merge', 'adds', '--check'),
    pleach(project, 'bisect', '--', 'grep', 'greet', 'lib.sh'),
    pleach(project, 'bisect', 'true'),
  ])
  expect(passes).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^hi\n`sh check.sh` passed /) })
  expect(fails).toMatchObject({ exitCode: 1, value: { status: 'failed' } })
  expect(refused).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/greet: not found[^]*nothing was written/),
  })
  expect(found).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(`pleach revert ${id.slice(0, 8)}`) })
  expect(wrong).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Put -- before') })
})
