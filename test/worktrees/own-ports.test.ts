import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import { expect, onTestFinished } from 'vitest'
import { listenersByLsof, listenersInProc, ownPorts } from '../../electron/processes/own-ports.ts'
import { test } from '../support/host.ts'

async function serveIn(cwd: string, port = 0, address = '127.0.0.1'): Promise<number> {
  const code = `const server = net.createServer((socket) => socket.destroy())
    server.listen(${port}, '${address}', () => process.stdout.write(String(server.address().port)))`
  const child = spawn(process.execPath, ['-e', code], { cwd })
  onTestFinished(() => void child.kill())
  return Number(String((await once(child.stdout, 'data'))[0]))
}

test("a port is a workspace's only if nothing else listens on it", async ({ scratch }) => {
  const { directory, beside } = scratch
  const forwarder = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1')
  onTestFinished(() => void forwarder.close())
  await once(forwarder, 'listening')
  const forwarded = (forwarder.address() as AddressInfo).port
  const [own, foreign, shared] = await Promise.all([serveIn(directory), serveIn(beside), serveIn(directory)])
  await serveIn(beside, shared, '127.0.0.2')
  const [ports, owners] = [[own, foreign, shared, forwarded], { directory, hostPid: process.pid }]
  expect(await ownPorts(ports, owners)).toEqual([own, forwarded])
  expect(new Set(await listenersByLsof(ports, owners))).toEqual(new Set(listenersInProc(ports, owners)))
})
