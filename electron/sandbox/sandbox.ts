import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { isEqual } from 'es-toolkit'
import { messageOf, PleachError } from '../../shared/errors.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import { endProcessTree } from '../processes/groups.ts'
import type { Variables } from '../system/environment.ts'
import { newId } from '../system/ids.ts'
import { Locks } from '../system/locks.ts'
import { isWithin } from '../system/paths.ts'
import { mountedGuards } from './bubblewrap.ts'
import type { Enclosure } from './enclosure.ts'
import { sandboxVariables } from './environment.ts'
import { Guards } from './guards.ts'
import { LateWrites, type BeginLateWrite } from './late-writes.ts'
import type { Layout } from './layout.ts'
import { Logs, type TakeAppended } from './logs.ts'
import type { Terms } from './monitor/confinement.ts'
import type { Remark, Seen } from './monitor/ledger.ts'
import type { SandboxNeeds } from './needs.ts'
import { gitConfigWithoutKeys, gitFoldersOf, homeOf } from './plan-layout.ts'
import { RunsLater } from './runs-later.ts'
import { startSandbox, type Started } from './start.ts'
import { unseen, type Watch } from './watch.ts'

/** One call that runs commands in a sandbox. */
export interface SandboxCall extends Pick<Terms, 'busyRefs' | 'trace'> {
  readonly env: Variables
  readonly line: string
  /** Its turn, or any other name under which what it leaves running can be stopped. */
  readonly ownerId: string
  /** Null if the host may be reached, else the refusal. It is also asked after the call has ended. */
  judgeHost(host: string): Promise<string | null>
  readonly beginLateWrite: BeginLateWrite
  readonly takeAppended?: TakeAppended
  /** The tag of the observed agent for which it runs. */
  readonly within?: number
}

type FixedPaths = Pick<Terms, 'guarded' | 'runsLater'>

interface Running extends Started {
  /** What its mounts were made from. */
  readonly basis: { readonly git: Layout['git']; readonly rest: unknown }
}

const monitorEnded: Remark = { text: 'The sandbox ended while the command ran. Run it again.', certain: true }
const mostRemarks = 10
const lookMs = 250
const idleMs = 5 * 60_000

/** The sandbox of one workspace. It starts when it is needed, and lives on so that its commands can reach each other. */
export class Sandbox {
  readonly #needs: SandboxNeeds
  readonly record: WorkspaceRecord
  readonly #name = newId()
  readonly #locks = new Locks()
  readonly #guards: Guards
  readonly #runsLater: RunsLater
  readonly #logs: Logs
  /** From its start and its proxy, until a command has been told. */
  readonly #remarks = new Set<string>()
  readonly #late = new LateWrites()
  /** By tag, the calls whose processes may still run. */
  readonly #calls = new Map<number, SandboxCall>()
  /** The tags of those that had processes at the last look. */
  #left = new Set<number>()
  #running: Running | undefined
  #openTag: number | null = null
  #isClosed = false
  #timer: NodeJS.Timeout | undefined

  constructor(needs: SandboxNeeds, record: WorkspaceRecord) {
    this.#needs = needs
    this.record = record
    this.#guards = new Guards(record.directory)
    this.#logs = new Logs(record.directory)
    this.#runsLater = new RunsLater(record.directory)
  }

  /** Starts it, unless it runs. False where none can. */
  async ready(env: Variables): Promise<boolean> {
    if (this.#running?.enclosure.isAlive) return true
    if (!('program' in (await this.#needs.sandboxSupport.check()))) return false
    // The user's keys lie in such a workspace. It says nothing of the others.
    if (isWithin(this.record.directory, await homeOf(env))) return false
    try {
      await this.#ensure(env)
      return true
    } catch (error) {
      this.#needs.sandboxSupport.failed(messageOf(error))
      return false
    }
  }

  /** Starts it before the workspace's first snapshot has said what to guard. It starts afresh if that is more than usual. */
  async startAhead(env: Variables): Promise<void> {
    if (this.#running || !('program' in (await this.#needs.sandboxSupport.check()))) return
    await this.#ensure(env, ['.git'])
    if (!this.#timer) this.#lookSoon(Date.now())
  }

  /** Call it after the snapshot before the call, which finds what has no backup. */
  async open(call: SandboxCall): Promise<Watch> {
    const { running, fixed } = await this.#ensure(call.env).catch((cause: unknown) => {
      throw new PleachError('RefusedError', `Not run, since the sandbox could not start: ${messageOf(cause)}`, {
        cause,
      })
    })
    const { enclosure, monitor } = running
    const tag = (this.#openTag = this.#needs.nextTag())
    this.#calls.set(tag, call)
    await this.#late.settle()
    await monitor?.calls.open(enclosure.id, tag, { ...fixed, busyRefs: call.busyRefs, trace: call.trace }, call.within)
    this.#lookSoon(Date.now())
    const temporary = monitor ? '/tmp' : join(this.#folder, 'tmp')
    const own = sandboxVariables(call.env, { proxyUrl: `http://127.0.0.1:${enclosure.proxyPort}`, temporary })
    return {
      route: { socket: enclosure.socket, tag, env: { ...own, ...running.env } },
      realPid: async (inner) => (monitor ? monitor.calls.realPid(enclosure.id, inner) : inner),
      remarks: async () => [
        ...this.#takeRemarks(),
        ...((await monitor?.calls.remarks(enclosure.id).catch(() => [monitorEnded])) ?? []),
        ...(await this.#remarksOnPorts(enclosure)),
      ],
      close: async () => {
        this.#openTag = null
        return this.#closeLedger(running, call)
      },
    }
  }

  /** A process that a call left running waits to write. */
  takeLateWrite(id: string, tag: number): void {
    const running = this.#running
    const call = this.#calls.get(tag) ?? [...this.#calls.values()].at(-1)
    if (running?.enclosure.id !== id || !running.monitor || !call || this.#openTag !== null) return
    const { calls } = running.monitor
    let fixed: FixedPaths
    const begin: BeginLateWrite = async () => {
      const finish = await call.beginLateWrite()
      fixed = await this.#fixedPaths(running.basis.git, call.env)
      return finish
    }
    const taken = this.#late.take(begin, {
      open: async () =>
        this.#openTag === null && (await calls.open(id, tag, { ...fixed, busyRefs: [], trace: null }), true),
      refuse: () => calls.refuseHeld(id),
      quietMs: () => calls.quietMs(id),
      close: () => this.#closeLedger(running, call),
    })
    this.#needs.background(`Backing up what a process wrote in ${this.record.name}`, taken)
  }

  /** Puts on record what processes have written since the last call. */
  async settle(): Promise<void> {
    await this.#late.settle()
  }

  /** The same, and what they have added to their logs, which only an operation needs. */
  async settleWithLogs(): Promise<void> {
    await this.settle()
    if (this.#openTag === null) await this.#logs.settle()
  }

  /** The commands of these owners that have left processes running. */
  leftovers(ownerIds: readonly string[]): string[] {
    return [...this.#calls].flatMap(([tag, { ownerId, line }]) =>
      this.#left.has(tag) && ownerIds.includes(ownerId) ? line : [],
    )
  }

  /** Ends them, daemons included, and has their last writes recorded. True if there were any of either. */
  async stopLeftovers(ownerIds: readonly string[]): Promise<boolean> {
    const own = (await this.#processes()).filter(({ tag }) => ownerIds.includes(this.#calls.get(tag)?.ownerId ?? ''))
    await Promise.all(own.map(({ pid }) => endProcessTree(pid)))
    const [wrote, pids] = await Promise.all([this.#late.settle(), this.#pids()])
    await this.#logs.settleClosed(pids)
    return wrote || own.length > 0
  }

  /** Ends all that runs in it, and removes its temporary folder. */
  close(): Promise<void> {
    this.#isClosed = true
    return this.#locks.run('start', async () => {
      await this.#stop()
      await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 })
    })
  }

  get #folder(): string {
    return join(this.#needs.folder(), this.#name)
  }

  async #processes(): Promise<{ pid: number; tag: number }[]> {
    const { monitor, enclosure } = this.#running ?? {}
    // They have ended with a monitor that died.
    const processes = monitor && enclosure?.isAlive ? await monitor.calls.processesIn(enclosure.id).catch(() => []) : []
    this.#left = new Set(processes.map(({ tag }) => tag))
    return processes
  }

  async #pids(): Promise<number[]> {
    return (await this.#processes()).map(({ pid }) => pid)
  }

  async #closeLedger({ monitor, enclosure }: Running, call: SandboxCall): Promise<Seen> {
    // A monitor that has died has reported that, and its list is lost.
    const [seen = unseen, pids] = await Promise.all([
      monitor?.calls.close(enclosure.id).catch(() => unseen),
      this.#pids(),
    ])
    if (seen.written) this.#guards.noteCall(seen.written)
    this.#logs.note(seen.written?.paths ?? [], pids, call.takeAppended)
    return seen
  }

  async #fixedPaths(git: Layout['git'], env: Variables, irreplaceable?: string[]): Promise<FixedPaths> {
    irreplaceable ??= await (await this.#needs.snapshots.tracker(this.record)).irreplaceable()
    return {
      guarded: this.#guards.among(irreplaceable),
      runsLater: await this.#runsLater.find(git, env),
    }
  }

  /** Mounts cannot change, so it starts afresh when they should. While something runs in it, the monitor makes up for that. */
  #ensure(env: Variables, irreplaceable?: string[]): Promise<{ running: Running; fixed: FixedPaths }> {
    return this.#locks.run('start', async () => {
      const git = gitFoldersOf(this.record.directory)
      const fixed = await this.#fixedPaths(git, env, irreplaceable)
      const mounts = process.platform === 'linux' ? mountedGuards(fixed) : fixed
      const basis = {
        git,
        rest: [
          mounts,
          git && gitConfigWithoutKeys(git),
          this.#needs.settings().sandbox,
          Object.entries(env).filter(([name]) => shapesSandbox.test(name)),
        ],
      }
      const was = this.#running
      if (was && irreplaceable) return { running: was, fixed }
      if (this.#isClosed && irreplaceable) throw new Error('The sandbox was closed.')
      if (was?.enclosure.isAlive && isEqual(was.basis.git, git)) {
        if (isEqual(was.basis, basis) || this.#openTag !== null || (await this.#processes()).length > 0)
          return { running: was, fixed }
      }
      await this.#stop()
      const started = await startSandbox(this.#needs, this.record, {
        ...fixed,
        git,
        env,
        temporary: join(this.#folder, 'tmp'),
        copies: this.#folder,
        judgeHost: (host) => [...this.#calls.values()].at(-1)!.judgeHost(host),
        remark: (text) => this.#remarks.size < mostRemarks && this.#remarks.add(text),
      })
      return { running: (this.#running = { ...started, basis }), fixed }
    })
  }

  async #stop(): Promise<void> {
    const running = this.#running
    this.#running = undefined
    clearTimeout(this.#timer)
    await running?.enclosure.close()
    running?.release()
    await this.settle()
    if (running) await Promise.allSettled([running.monitor?.calls.forget(running.enclosure.id)])
    this.#calls.clear()
    this.#left.clear()
  }

  #takeRemarks(): Remark[] {
    const remarks = Array.from(this.#remarks, (text) => ({ text, certain: true }))
    this.#remarks.clear()
    return remarks
  }

  async #remarksOnPorts({ ports }: Enclosure): Promise<Remark[]> {
    await ports?.refresh()
    return [...(ports?.taken ?? [])].map((port) => ({
      text: `A program outside the sandbox holds port ${port}, so the user cannot reach the server on it. Try ${port + 1}.`,
      certain: true,
    }))
  }

  /** Follows its servers while anything runs in it, and stops it once nothing has for a while. */
  #lookSoon(busyAt: number, waitMs = lookMs): void {
    clearTimeout(this.#timer)
    const look = async (): Promise<void> => {
      const [timer, running] = [this.#timer, this.#running]
      if (!running?.enclosure.isAlive) return
      const pids = this.#openTag === null ? await this.#pids() : null
      const isBusy = pids === null || pids.length > 0
      if (pids && this.#openTag === null) await this.#logs.settleClosed(pids)
      await running.enclosure.ports?.refresh()
      if (timer !== this.#timer || running !== this.#running) return
      if (isBusy) this.#lookSoon(Date.now())
      else if (Date.now() - busyAt < idleMs) this.#lookSoon(busyAt, idleMs)
      else await this.#locks.run('start', async () => (timer === this.#timer ? this.#stop() : undefined))
    }
    this.#timer = setTimeout(() => this.#needs.background('Looking after a sandbox', look()), waitMs).unref()
  }
}

/** The variables that decide what a sandbox sees and reaches. */
const shapesSandbox = /^(PATH|HOME|VIRTUAL_ENV)$|REGISTRY|INDEX|PROXY/i
