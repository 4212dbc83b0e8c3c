import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { expect } from 'vitest'
import { apiOver } from '../../electron/client/connection.ts'
import { Link } from '../../electron/client/remote/link.ts'
import type { Api } from '../../shared/contract/index.ts'
import { Box } from '../support/box.ts'
import { addressOf, patiently, test as base } from '../support/host.ts'

const test = base.extend<{ far: { box: Box; link: Link; api: Api; statuses: string[] } }>({
  far: async ({ scratch }, use) => {
    const box = await new Box().start(scratch)
    const statuses: string[] = []
    const link = new Link(
      { kind: 'ssh', target: 'box', sendEnv: [] },
      { environment: async () => scratch.env, keepSeconds: 600, onState: ({ status }) => statuses.push(status) },
    )
    await use({ box, link, api: apiOver(link.call), statuses })
    await link.close()
    await box.remove()
  },
})

test('a call whose answer was lost runs once, and no event or key is missed or repeated', async ({ far }) => {
  const { box, api } = far
  const { branch, workspaceId } = await api.sessions.locate({ directory: box.directory })
  const numbers: number[] = []
  const finished = new AbortController()
  const events = await api.host.events({}, { signal: finished.signal })
  const following = Array.fromAsync(events, ({ sequence }) => numbers.push(sequence))
  await api.terminals.attach({ workspaceId, columns: 80, rows: 24 }, { signal: finished.signal })

  box.loseAnswers()
  const sent = api.turns.send({ branchId: branch.id, prompt: '!echo ran >> runs' })
  const type = (text: string) => text.split('').map((key) => api.terminals.write({ workspaceId, text: key }))
  const typed = type('echo abcdefghijklm')
  await expect.poll(() => box.exists('runs'), patiently).toBe(true)
  box.goDown()
  typed.push(...type('nopqrstuvwxyz >> ../typed\r'))
  box.comeBack()

  await Promise.all(typed)
  expect((await api.turns.wait({ id: (await sent).id })).status).toBe('done')
  await expect.poll(() => box.read('../typed'), patiently).toBe('abcdefghijklmnopqrstuvwxyz\n')
  expect(await box.read('runs')).toBe('ran\n')
  expect((await api.branches.transcript({ branchId: branch.id })).commits.filter((it) => it.prompt)).toHaveLength(1)
  finished.abort()
  await following
  expect(numbers.length).toBeGreaterThan(5)
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0]! + index))
})

test('when the host has died, a call that may have run fails and one that never left is made', async ({ far }) => {
  const { box, api, statuses } = far
  const { workspace } = await api.projects.open({ directory: box.directory })
  const create = () => api.sessions.create({ workspaceId: workspace.id })
  box.loseAnswers()
  const unsure = Promise.allSettled([create()])
  await expect.poll(() => box.api.sessions.list(), patiently).toHaveLength(1)
  box.goDown()
  process.kill(addressOf(box)!.pid, 'SIGKILL')
  await expect.poll(() => statuses.at(-1), patiently).toBe('reconnecting')
  const waiting = create()
  box.comeBack()

  expect(await unsure).toMatchObject([{ reason: { code: 'HostError', message: expect.stringContaining('may not') } }])
  await waiting
  expect(await api.sessions.list()).toHaveLength(2)
})

test('a forwarded connection keeps every byte through a cut, and cannot reach the host', async ({ far }) => {
  const { box, link, api } = far
  await api.host.status()
  const bytes = randomBytes(3_000_000)
  const server = createServer((socket) => socket.once('data', () => socket.end(bytes))).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const tunnel = link.dial('127.0.0.1', (server.address() as AddressInfo).port)
  tunnel.write('send')
  await once(tunnel, 'readable')
  box.cut()
  const digest = (all: Buffer) => createHash('sha1').update(all).digest('hex')
  expect(digest(await buffer(tunnel))).toBe(digest(bytes))
  server.close()

  const toHost = link.dial('127.0.0.1', Number(new URL(addressOf(box)!.url).port))
  toHost.write('GET / HTTP/1.0\r\n\r\n')
  expect(await buffer(toHost)).toHaveLength(0)
})
