import { parentPort, workerData } from 'node:worker_threads'
import { createBirpc } from 'birpc'
import { useSpawner, type Spawner } from '../../git/spawner/client.ts'
import { channelOver, type ScannerSetup } from './protocol.ts'
import { Scan, type ScanRequest, type Wanted } from './scan.ts'
import { FolderWatches } from './watch/folder-watches.ts'
import { openDirectoryChanges, openFsEvents } from './watch/streams.ts'
import { TreeWatch } from './watch/tree-watch.ts'

const { cookieFolder, watchLimits } = workerData as ScannerSetup
const shared = watchLimits.treeFromFiles === undefined ? new FolderWatches(cookieFolder, watchLimits) : null
const openStream = process.platform === 'darwin' ? openFsEvents : openDirectoryChanges
/** By tracker. One that this thread does not know starts afresh. */
const scans = new Map<string, Scan>()

function scanOf(key: string, request: ScanRequest): Scan {
  if (!scans.has(key)) scans.set(key, new Scan(request, shared ?? new TreeWatch(openStream, watchLimits)))
  return scans.get(key)!
}

const calls = {
  snapshot: (key: string, request: ScanRequest, wanted: Wanted) => scanOf(key, request).snapshot(request, wanted),
  suspect: async (key: string, root: string) => (await scans.get(key)?.suspect(root)) ?? false,
  snapshotSuspects: (key: string, request: ScanRequest) => scanOf(key, request).snapshotSuspects(request),
  unwatch: (key: string, folders: readonly string[]) => scans.get(key)?.unwatch(folders),
  irreplaceable: (key: string) => scans.get(key)?.irreplaceable,
  remember: (key: string) => scans.get(key)?.remember(),
  discardCache: (key: string) => scans.get(key)?.discardCache(),
  forget(key: string): void {
    scans.get(key)?.close()
    scans.delete(key)
  },
}

export type ScannerCalls = typeof calls

useSpawner(createBirpc<Spawner, ScannerCalls>(calls, channelOver(parentPort!)))
