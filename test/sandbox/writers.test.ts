import { once } from 'node:events'
import { chmod, copyFile } from 'node:fs/promises'
import { createServer, type AddressInfo } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { listProcesses } from '../../electron/processes/table.ts'
import { test } from '../agent/harness.ts'
import { patiently } from '../support/host.ts'
import { testInOwnHost, type TestProject } from '../support/project.ts'
import { unasked } from './inside.ts'

const untilSaved = 'touch started; until grep -q saved mine.txt; do sleep 0.02; done'

async function saveMeanwhile(project: TestProject): Promise<void> {
  await expect.poll(() => project.exists('started'), patiently).toBe(true)
  await project.write('new.txt', 'mine\n')
  await project.write('mine.txt', 'saved\n')
}

test.for(["a model's", "the user's own"])(
  "a save during %s command is not the turn's",
  async (whose, { project, agent }) => {
    await project.write('mine.txt', 'old\n')
    await project.write('folder/a.txt', 'a\n')
    const line = `env -i setsid -w sh -c 'echo x >folder/a.txt'; mv folder moved; ${untilSaved}`
    const [turn] = await Promise.all([
      whose === "a model's" ? unasked(agent, [line]) : project.exec(line),
      saveMeanwhile(project),
    ])
    expect(turn.files.map(({ path }) => path)).not.toContain('mine.txt')
    expect((await project.api.operations.revert({ id: turn.id })).status).toBe('applied')
    expect(await Promise.all(['mine.txt', 'new.txt', 'folder/a.txt'].map((path) => project.read(path)))).toEqual([
      'saved\n',
      'mine\n',
      'a\n',
    ])
    expect([await project.exists('started'), await project.exists('moved')]).toEqual([false, false])
  },
)

test('a file that the user saved and the command then rewrote is not reverted without a choice', async ({
  project,
}) => {
  await project.write('mine.txt', 'old\n')
  const [turn] = await Promise.all([
    project.exec(`sleep 0.05; ${untilSaved}; echo formatted >>mine.txt`),
    saveMeanwhile(project),
  ])
  const outcome = await project.api.operations.revert({ id: turn.id })
  expect(outcome.unsure).toEqual(['mine.txt'])
  expect(await project.read('mine.txt')).toBe('saved\nformatted\n')
})

test('what a service wrote for a command is not passed over', async ({ project }) => {
  const service = createServer(
    (socket) => void project.write('built.txt', 'x\n').then(() => socket.end('HTTP/1.0 200 OK\r\n\r\n')),
  )
  onTestFinished(() => void service.close())
  await once(service.listen(0, '127.0.0.1'), 'listening')
  const turn = await project.exec(`curl -s http://127.0.0.1:${(service.address() as AddressInfo).port}/`)
  const outcome = await project.api.operations.revert({ id: turn.id })
  expect(outcome.unsure).toEqual(['built.txt'])
})

test('a command that needs privileges is not filtered, at the latest the second time', async ({ project }) => {
  const program = join(project.beside, 'privileged')
  await copyFile('/bin/grep', program)
  await chmod(program, 0o4755)
  const isUnfiltered = `${program} -q 'Seccomp:.0' /proc/self/status`
  await project.write('script.sh', isUnfiltered)
  expect((await project.exec(isUnfiltered)).status).toBe('done')
  expect((await project.exec('sh script.sh')).error).toContain('could not gain privileges')
  expect((await project.exec('sh script.sh')).status).toBe('done')
})

test('Revert takes back what a process wrote after its turn had ended, and stops it', async ({ project, agent }) => {
  await project.write('src/a.txt', 'a\n')
  const turn = await unasked(agent, [
    '(until [ -e go ]; do sleep 0.02; done; rm -r src; exec setsid sleep 600) >/dev/null 2>&1 &',
  ])
  await project.write('src/since.txt', 'written by hand\n')
  await project.write('go', '')
  await expect.poll(() => project.exists('src'), patiently).toBe(false)
  expect((await project.api.operations.revert({ id: turn.id })).status).toBe('applied')
  expect([await project.read('src/since.txt'), await project.exists('go')]).toEqual(['written by hand\n', true])
  expect((await unasked(agent, ['pgrep sleep'])).calls[0]?.status).toBe('failed')
})

test("what a server adds to its open log is the turn's, and a log that the user rewrote is not", async ({
  project,
  agent,
}) => {
  await project.write('.gitignore', 'ignored.log\ngo\n')
  const turn = await unasked(agent, [
    `exec 3>ignored.log 4>notes.log; echo first >&4; sh -c 'echo up; until [ -e go ]; do sleep 0.02; done; echo a >&3; echo b; exec sleep 600' >server.log & until [ -s server.log ]; do sleep 0.02; done`,
  ])
  await project.write('notes.log', 'mine\n')
  await project.write('go', '')
  await expect.poll(() => project.read('server.log'), patiently).toBe('up\nb\n')
  expect(await project.api.operations.revert({ id: turn.id })).toMatchObject({ conflicts: [{ path: 'notes.log' }] })
  await project.api.operations.revert({ id: turn.id, resolve: 'keep' })
  expect([await project.exists('server.log'), await project.exists('ignored.log')]).toEqual([false, true])
  await project.api.operations.undo({ workspaceId: (await project.locate()).workspaceId })
  expect([await project.read('server.log'), await project.read('notes.log')]).toEqual(['up\nb\n', 'mine\n'])
})

testInOwnHost(
  "a daemon of the user's still writes after the host has gone, and the monitor leaves with it",
  async ({ project }) => {
    await project.exec(
      `echo $PPID >monitor; setsid -f sh -c 'touch started; until [ -e go ]; do sleep 0.02; done; echo x >late.txt' >/dev/null 2>&1; until [ -e started ]; do sleep 0.02; done`,
    )
    await project.stop()
    await project.write('go', '')
    await expect.poll(() => project.exists('late.txt'), patiently).toBe(true)
    const monitor = Number(await project.read('monitor'))
    await expect.poll(async () => (await listProcesses()).some(({ pid }) => pid === monitor), patiently).toBe(false)
  },
)

testInOwnHost('commands go on after the monitor was killed', async ({ project }) => {
  await project.exec('echo $PPID >monitor')
  const problem = new Promise((resolve) =>
    project.context.events.subscribe(({ type }) => type === 'problem' && resolve(type)),
  )
  process.kill(Number(await project.read('monitor')), 'SIGKILL')
  await problem
  expect((await project.exec('echo x >a.txt')).files.map(({ path }) => path)).toEqual(['a.txt'])
})
