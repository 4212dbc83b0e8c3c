import { once } from 'node:events'
import { stat } from 'node:fs/promises'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { createORPCClient } from '@orpc/client'
import { RPCLink } from '@orpc/client/message-port'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished } from 'vitest'
import { hostForWindow, type WindowHost } from '../../electron/client/window-host.ts'
import { startHost } from '../../electron/host/start.ts'
import { openHome } from '../../electron/system/home.ts'
import type { Api } from '../../shared/contract/index.ts'
import { pleach, pleachJson } from '../support/cli.ts'
import { addressOf, patiently, serve, test } from '../support/host.ts'
import type { Scratch } from '../support/scratch.ts'

const waitForGo = ['sh', '-c', 'echo x >started; until [ -e ../go ]; do sleep 0.05; done']

/** The window's host, and the page's end of a message port to it. */
async function openWindow(scratch: Scratch): Promise<{ window: WindowHost; page: Api }> {
  const window = await hostForWindow(openHome(scratch.env), () => startHost({ env: scratch.env, loginShell: true }))
  const { port1, port2 } = new MessageChannel()
  window.acceptPort(port1)
  port2.start()
  onTestFinished(() => port2.close())
  return { window, page: createORPCClient(new RPCLink({ port: port2 })) }
}

test('commands that start together share one background host, and stop frees the home', async ({ scratch }) => {
  expect(await pleachJson(scratch, 'stop')).toEqual({ exitCode: 0, value: { stopped: false } })
  const answers = await Promise.all([1, 2, 3].map(() => pleachJson(scratch, 'log')))
  expect(answers).toEqual([1, 2, 3].map(() => ({ exitCode: 0, value: [] })))
  expect((await scratch.read('../data/logs/pleach.log')).match(/process \d+/g)).toEqual([
    `process ${addressOf(scratch)?.pid}`,
  ])
  expect((await stat(join(scratch.home, 'host.json'))).mode & 0o077).toBe(0)
  expect(await startHost({ env: scratch.env })).toBeNull()

  expect(await pleachJson(scratch, 'stop')).toEqual({ exitCode: 0, value: { stopped: true } })
  expect(addressOf(scratch)).toBeNull()
  const successor = await startHost({ env: scratch.env })
  expect(successor).not.toBeNull()
  await successor?.stop()
})

test('an idle host leaves, but not while a turn runs', async ({ scratch }) => {
  const host = (await startHost({ env: scratch.env, idleSeconds: 1 }))!
  const { branch } = await host.api.sessions.locate({ directory: scratch.directory })
  await host.api.turns.send({ branchId: branch.id, command: ['sh', '-c', 'sleep 3; echo x >finished'] })
  await host.stopped
  expect(await scratch.exists('finished')).toBe(true)
  expect(addressOf(scratch)).toBeNull()
})

test('after its host is killed, a command fails plainly and the next one recovers', async ({ scratch }) => {
  const { child } = await serve(scratch)
  const turn = pleachJson(scratch, 'exec', '--', ...waitForGo)
  await expect.poll(() => scratch.exists('started'), patiently).toBe(true)
  child.kill('SIGKILL')
  expect(await turn).toMatchObject({ exitCode: 1, value: { error: { code: 'HostError' } } })
  expect((await pleachJson(scratch, 'log')).value[0]).toMatchObject({ kind: 'turn', status: 'interrupted' })
})

test.for(['answers', 'stays silent'])(
  "a program that has a killed host's port, and %s, gets no call that holds the user's variables",
  async (manner, { scratch }) => {
    const { url, child } = await serve(scratch)
    child.kill('SIGKILL')
    await child
    const asked = new Set<string | undefined>()
    const other = createServer((request, response) => {
      asked.add(request.url)
      if (manner === 'answers') response.end(JSON.stringify({ hostId: 'another', pid: child.pid }))
    })
    await once(other.listen(Number(new URL(url).port), '127.0.0.1'), 'listening')
    onTestFinished(() => other.close().closeAllConnections())

    if (manner === 'answers') expect((await pleachJson(scratch, 'stop')).value).toEqual({ stopped: false })
    expect((await pleachJson(scratch, 'exec', '--', 'true')).value.status).toBe('done')
    expect([...asked]).toEqual(['/host/status'])
  },
)

test('serve and the window each take over from an idle background host', async ({ scratch }) => {
  const background = await serve(scratch, '--idle', '600')
  const foreground = await serve(scratch)
  expect((await background.child).exitCode).toBe(0)
  expect(await pleachJson(scratch, 'serve')).toMatchObject({ exitCode: 1, value: { error: { code: 'BusyError' } } })
  foreground.child.kill('SIGINT')
  expect((await foreground.child).exitCode).toBe(0)

  await serve(scratch, '--idle', '600')
  const { window, page } = await openWindow(scratch)
  expect(window.owned).toBe(true)
  expect((await page.host.status()).pid).toBe(process.pid)
  await expect(page.commits.get({ id: 'abcdef' })).rejects.toMatchObject({ code: 'NotFoundError' })
  await pleach(scratch, 'stop')
  await window.stopped
})

test('the window is the client of a busy host, and the owner once that is gone', async ({ scratch }) => {
  const { child } = await serve(scratch, '--idle', '600')
  const turn = pleachJson(scratch, 'exec', '--', ...waitForGo)
  await expect.poll(() => scratch.exists('started'), patiently).toBe(true)

  const { window, page } = await openWindow(scratch)
  expect(window.owned).toBe(false)
  expect(await page.host.status()).toMatchObject({ pid: child.pid, runningTurns: 1 })
  await expect(page.commits.get({ id: 'abcdef' })).rejects.toMatchObject({ code: 'NotFoundError' })
  const terminal = page.terminals.attach({ workspaceId: 'none', columns: 80, rows: 24 })
  await expect(terminal.then((output) => output.next())).rejects.toMatchObject({ code: 'NotFoundError' })
  const events = await page.host.events({})
  await events.next()
  await scratch.write('../go', '')
  for await (const event of events)
    if (event.type === 'commit.changed' && event.properties.commit.status === 'done') break
  expect((await turn).value.status).toBe('done')

  await pleach(scratch, 'stop')
  expect((await page.host.status()).pid).toBe(process.pid)
  expect(window.owned).toBe(true)
  await window.close()
})

test("the window's turns get the login shell's variables, under the window's own", async ({ scratch }) => {
  const profile = 'export FROM_PROFILE=yes BOTH=profile PATH="$HOME/tools:$PATH"\n'
  for (const name of ['.profile', '.zprofile']) await scratch.write(`../home/${name}`, profile)
  scratch.env.BOTH = 'own'
  const { window, page } = await openWindow(scratch)
  const { branch } = await page.sessions.locate({ directory: scratch.directory })
  const { id } = await page.turns.send({ branchId: branch.id, command: ['sh', '-c', 'echo $FROM_PROFILE $BOTH $PATH'] })
  expect((await page.turns.wait({ id })).text).toMatch(/^yes own .*home\/tools:/)
  await window.close()
})

test('a background host that cannot start passes its reason on to the command', async ({ scratch }) => {
  await scratch.write('../data/pleach.db', '')
  const database = new Sqlite(join(scratch.home, 'pleach.db'))
  database.pragma('user_version = 999')
  database.close()
  expect(await pleachJson(scratch, 'log')).toMatchObject({
    exitCode: 1,
    value: { error: { code: 'NewerDatabaseError' } },
  })
})

test('a command replaces an idle background host of another version', async ({ scratch }) => {
  const { value: turn } = await pleachJson(scratch, 'exec', '--', 'true')
  const old = addressOf(scratch)!
  await scratch.write('../data/host.json', JSON.stringify({ ...old, version: '0.0.1' }))
  await expect.poll(async () => (await pleach(scratch, 'log')) && addressOf(scratch)?.pid, patiently).not.toBe(old.pid)
  expect((await pleachJson(scratch, 'log')).value[0].id).toBe(turn.id)
})
