import { once } from 'node:events'
import { createServer } from 'node:net'
import { portsFrom } from '../../../shared/ports.ts'
import type { Db } from '../../db/database.ts'
import { failedWith } from '../../system/error-codes.ts'

/** Some systems let a server on one of these share its port with a server on another. */
const addresses = ['127.0.0.1', '::1', '0.0.0.0']
const mostRanges = 100

async function isFree(port: number): Promise<boolean> {
  for (const host of addresses) {
    const server = createServer((socket) => socket.destroy())
    try {
      await once(server.listen({ port, host }), 'listening')
      await once(server.close(), 'close')
    } catch (error) {
      if (failedWith(error, 'EADDRINUSE', 'EACCES')) return false
      // A machine may have no IPv6, or no network at all.
      if (!failedWith(error, 'EADDRNOTAVAIL', 'EAFNOSUPPORT')) throw error
    }
  }
  return true
}

/** Moves a workspace in which nothing runs to another range of ports, if any program listens in its own. */
export async function claimFreePorts(db: Db, workspaceId: string): Promise<void> {
  const busy: number[] = []
  while (busy.length < mostRanges) {
    const { port } = db.workspaces.get(workspaceId)
    const free = await Promise.all(portsFrom(port).map(isFree))
    if (free.every(Boolean)) return
    busy.push(port)
    db.workspaces.update(workspaceId, { port: db.workspaces.freePort(port, busy) })
  }
}
