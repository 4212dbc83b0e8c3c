import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { get } from 'node:http'
import { createServer, type AddressInfo } from 'node:net'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect, onTestFinished } from 'vitest'
import { apiOver } from '../../electron/client/connection.ts'
import { checkAnswers } from '../../electron/client/remote/checked.ts'
import { linkProtocol } from '../../electron/client/remote/frames.ts'
import { Link } from '../../electron/client/remote/link.ts'
import { Machines } from '../../electron/client/remote/machines.ts'
import { openHome } from '../../electron/system/home.ts'
import type { Api } from '../../shared/contract/index.ts'
import { Box } from '../support/box.ts'
import { addressOf, patiently, test as base } from '../support/host.ts'

const test = base
  .extend<{ far: { box: Box; link: Link; api: Api; statuses: string[] } }>({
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
  .skipIf(process.platform === 'win32')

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

test('a twin and a malformed answer are refused, and so is a stranger at the proxy or the link', async ({
  scratch,
  far,
}) => {
  const { box, api } = far
  const home = openHome(scratch.env)
  const needs = { home, local: api, environment: async () => scratch.env, onChange() {}, follow() {} }
  const machines = new Machines(needs)
  onTestFinished(() => machines.close())
  await expect(machines.connect({ kind: 'via', target: 'ssh box', sendEnv: [] }, false)).rejects.toThrow(
    'same Pleach data',
  )
  await expect(machines.connect({ kind: 'ssh', target: 'box', sendEnv: ['UNSET'] }, false)).rejects.toThrow('UNSET')
  expect(machines.list()).toEqual([])

  const { port } = await machines.gatewayTo('any').proxy()
  const [answer] = await once(get({ host: '127.0.0.1', port, path: addressOf(box)!.url }), 'response')
  expect(answer.resume().statusCode).toBe(407)

  const upgrade = { connection: 'Upgrade', upgrade: linkProtocol }
  const [refusal] = await once(get(addressOf(box)!.url, { headers: upgrade }), 'response')
  expect(refusal.resume().statusCode).toBe(401)

  const malformed = apiOver(checkAnswers(async () => [{ id: { path: '/' } }], 'box'))
  await expect(malformed.sessions.list()).rejects.toThrow('box answered sessions.list in a form')
  await scratch.write(join(home.root, 'machines.json'), '[{')
  expect(() => new Machines(needs).list()).toThrow('Repair or delete it')
})
