import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { Worker } from 'node:worker_threads'
import { connect } from '../../processes/channel.ts'
import { entryPoint } from '../../system/entry-points.ts'
import { failedWith, unless } from '../../system/error-codes.ts'
import type { Layout } from '../layout.ts'
import type { Terms } from './confinement.ts'
import { saveLastCalls } from './last-calls.ts'
import type { Ledger, Remark, Seen } from './ledger.ts'
import { Observers, type ObserverEvents } from './observers.ts'
import { Sandboxed } from './sandboxed.ts'
import { processesTagged } from './tags.ts'

// The monitor's process. It answers the filter of every sandbox, and that of the commands which are only observed.

export interface MonitorEvents extends ObserverEvents {
  /** A process that a call left behind waits to write, until a ledger is opened for its sandbox. */
  lateWrite(sandbox: string, tag: number): void
}

delete process.env.ELECTRON_RUN_AS_NODE
const [folder = '', lastCalls = ''] = process.argv.slice(2)
const endingMs = 1000
const sandboxes = new Map<string, Sandboxed>()
const observers: Observers = new Observers({
  lackedPrivileges: (tag, program) => void host.lackedPrivileges.asEvent(tag, program),
  restingWrite: (tag) => void host.restingWrite.asEvent(tag),
})
const { ledgers } = observers
let launcher: Worker | undefined

const calls = {
  /** Starts the launcher of observed commands. As their ancestor, this process may read their memory. */
  async listenAt(socket: string): Promise<void> {
    launcher = new Worker(entryPoint('observer'), {
      workerData: socket,
      trackUnmanagedFds: false,
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    })
    const [fd] = (await once(launcher, 'message')) as [number]
    observers.listen(fd)
  },
  /** Something that the monitor cannot see is acting for these. */
  doubt(tags: readonly number[]): void {
    for (const ledger of tags.flatMap((tag) => ledgers.get(tag) ?? [])) ledger.doubt ??= 'delegated'
  },
  observe: (tag: number, root: string, within = 0): void => observers.open(tag, root, within),
  stopObserving: (tag: number): Seen | undefined => observers.close(tag),
  rest: (tag: number, root: string): Seen | undefined => observers.rest(tag, root),
  refuseResting: (tag: number): void => observers.refuse(tag),
  observedQuietMs: (tag: number): number => Date.now() - (ledgers.get(tag)?.lastWriteAt ?? 0),
  processesWith: (tag: number): number[] => processesTagged((each) => each === tag),
  confine(id: string, process: { pid: number; listener: number }, layout: Layout): void {
    const lateWrite = (tag: number): void => void host.lateWrite.asEvent(id, tag)
    sandboxes.set(id, new Sandboxed(process, layout, lateWrite))
  },
  open: (id: string, tag: number, terms: Terms, within = 0): void =>
    sandboxes.get(id)?.open(tag, terms, ledgers.get(within)),
  close: (id: string): Seen | undefined => sandboxes.get(id)?.close(),
  forget(id: string): void {
    sandboxes.get(id)?.close()
    sandboxes.delete(id)
  },
  refuseHeld: (id: string): void => sandboxes.get(id)?.refuseHeld(),
  quietMs: (id: string): number => Date.now() - (sandboxes.get(id)?.ledger?.lastWriteAt ?? 0),
  remarks: (id: string): Remark[] => sandboxes.get(id)?.ledger?.takeRemarks() ?? [],
  realPid: (id: string, inner: number): number | undefined => sandboxes.get(id)?.pids.get(inner),
  processesIn: (id: string): { pid: number; tag: number }[] => sandboxes.get(id)?.processes() ?? [],
}

export type MonitorCalls = typeof calls

const host = connect<MonitorEvents, MonitorCalls>(process, calls)

/** Tells the next host what the open calls wrote: at once, and again when their commands have been ended. */
function leaveWord(open: readonly Ledger[]): void {
  if (open.length === 0) return
  const save = (): void =>
    saveLastCalls(
      lastCalls,
      open.map((ledger) => ledger.soFar()),
    )
  save()
  process.once('exit', save)
  setTimeout(() => {
    process.off('exit', save)
    save()
    ledgers.clear()
  }, endingMs).unref()
}

// A daemon that a command started could write nothing without this process, so it stays until the last has gone.
process.once('disconnect', () => {
  leaveWord([...ledgers.values(), ...[...sandboxes.values()].flatMap(({ ledger }) => ledger ?? [])])
  for (const id of sandboxes.keys()) calls.forget(id)
  observers.wakeAll()
  launcher?.postMessage('leave')
  unless(
    (error) => failedWith(error, 'ENOTEMPTY'),
    () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }),
  )
})
