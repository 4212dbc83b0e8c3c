import { expect, onTestFinished } from 'vitest'
import { test } from '../crashes/killable.ts'
import { script, startScriptedModel, textOf } from '../support/model.ts'
import { isRunning } from '../support/processes.ts'

test('when the host is killed, its agents end all that they started, and the reply so far is kept', async ({
  project,
}) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  await project.start()
  const id = await project.send(
    script(
      ['write', { path: 'a.txt', content: 'a\n' }],
      ['shell', { command: 'sleep 600 & echo $! >../pids' }],
      ['shell', { command: 'echo $PPID $$ >>../pids; echo "quiet from $((1 + 1)) on"; sleep 600' }],
    ),
  )
  // Only the file shows what is saved: a running host answers from its memory.
  await expect.poll(() => project.read('../data/pleach.db-wal')).toContain('quiet from 2 on')
  const pids = (await project.read('../pids')).trim().split(/\s/).map(Number)
  expect(pids.map(isRunning)).toEqual([true, true, true])

  await project.end('SIGKILL')
  await expect.poll(() => pids.filter(isRunning)).toEqual([])

  await project.start()
  const { parts } = await project.api.commits.get({ id })
  expect(parts).toMatchObject([{ status: 'done' }, { status: 'done' }, { status: 'failed' }])
  await project.api.turns.wait({ id: await project.send('Go on') })
  const results = model.requests.at(-1)?.messages.filter(({ role }) => role === 'tool')
  expect(results?.map(textOf)).toEqual([
    'Wrote a.txt.',
    expect.stringContaining('left processes running'),
    expect.stringMatching(/^quiet from 2 on\n[^]*ended while this call ran/),
  ])
})
