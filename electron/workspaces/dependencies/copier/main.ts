import { parentPort } from 'node:worker_threads'
import { createBirpc } from 'birpc'
import { channelOver } from '../../../snapshots/scanner/protocol.ts'
import { type Copy, isUntouched, Mirror, type Mirroring, type Overseer } from './mirror.ts'

const reportMs = 250
let reportedAt = Date.now()

const overseer: Overseer = {
  reserve: (files, bytes) => host.reserve(files, bytes),
  alive(done, total) {
    if (Date.now() - reportedAt < reportMs) return
    reportedAt = Date.now()
    void host.alive.asEvent(done, total)
  },
}

const calls = {
  mirror: (job: Mirroring) => new Mirror(job, overseer).run(),
  isUntouched: (copy: Copy) => isUntouched(copy, overseer),
}

export type CopierCalls = typeof calls

const host = createBirpc<Overseer, CopierCalls>(calls, channelOver(parentPort!))
