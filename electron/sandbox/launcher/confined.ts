import { once } from 'node:events'
import { closeSync } from 'node:fs'
import { createConnection, createServer, type Socket } from 'node:net'
import { pipeline } from 'node:stream'
import { checked, prctl, waitid, withholdDescriptors } from '../../system/linux.ts'
import { giveWay } from '../../system/priority.ts'
import { installFilter } from '../monitor/filter.ts'
import { running, serveLaunch } from './serve.ts'

// The first process of a sandbox. It starts the commands, so that they share their processes, ports and /tmp.

/** A connection that asks for a command, or one that is for a port in here. */
export type Order = { readonly launch: true } | { readonly port: number }

process.title = 'pleach-sandbox'
process.once('disconnect', () => process.exit())
// Without a listener, Node would leave at the first two and open its debugger at the third.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGUSR1']) process.on(signal, () => {})

if (process.platform === 'linux') {
  // No mount or filter stands in the way of what is open already.
  withholdDescriptors()
  giveWay('low')
  // The host accepts on these ports itself, which is the only way out of this network.
  for (const port of process.argv.slice(2).map(Number)) {
    const server = createServer().listen(port, '127.0.0.1')
    await once(server, 'listening')
    await new Promise((resolve) => process.send!({ port }, server, resolve))
    server.close()
  }
  const listener = installFilter({ confined: true })
  process.send!({ listener })
  await once(process, 'message')
  closeSync(listener)
  // Commands run as the same user, and could otherwise take over this process's threads, which have no filter.
  const setDumpable = 4
  checked('prctl', prctl(setDumpable, 0, 0, 0, 0))
  process.on('SIGCHLD', reapOrphans)
}

process.on('message', (order: Order, socket: Socket | undefined) => {
  if (!socket) return
  if ('launch' in order) return serveLaunch(socket)
  const server = createConnection({ host: 'localhost', port: order.port, allowHalfOpen: true })
  socket.allowHalfOpen = true
  // A failure closes both ends, which is all that a browser or a server can be told.
  pipeline(socket, server, socket, () => {})
})
process.send!({ ready: true })

/** Orphans become this process's children. Node waits only for those that it started. */
function reapOrphans(): void {
  const [any, one, noWait, exited, leaveWaitable] = [0, 1, 1, 4, 0x100_0000]
  for (const info = new Int32Array(32); waitid(any, 0, info.fill(0), exited | noWait | leaveWaitable, null) === 0;) {
    const pid = info[4]!
    if (pid === 0) return
    if (running.has(pid)) return void setTimeout(reapOrphans, 10)
    waitid(one, pid, info, exited | noWait, null)
  }
}
