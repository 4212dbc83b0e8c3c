import { parentPort, workerData } from 'node:worker_threads'
import { createBirpc } from 'birpc'
import { channelOver, type ScannerCalls, type ScannerSetup } from './protocol.ts'
import { Scan } from './scan.ts'
import { Watches } from './watches.ts'

const { cookieFolder, watchLimits } = workerData as ScannerSetup
const watches = new Watches(cookieFolder, watchLimits)
const scans = new Map<string, Scan>()

const calls: ScannerCalls = {
  snapshot(key, place, limits, include) {
    const scan = scans.get(key) ?? new Scan(place, watches)
    scans.set(key, scan)
    scan.moveTo(place.root)
    return scan.snapshot(limits, include)
  },
  suspect: async (key) => (await scans.get(key)?.suspect()) ?? false,
  snapshotSuspects: async (key, place, limits) =>
    scans.get(key)?.snapshotSuspects(limits) ?? calls.snapshot(key, place, limits, []),
  takeHeard: async (key) => (await scans.get(key)?.takeHeard()) ?? [],
  async forget(key) {
    scans.get(key)?.close()
    scans.delete(key)
  },
}

createBirpc<object, ScannerCalls>(calls, channelOver(parentPort!))
