import { mkdtempSync, realpathSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { messageOf } from '../../shared/errors.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { Routing } from '../processes/route.ts'
import type { Variables } from '../system/environment.ts'
import { newId } from '../system/ids.ts'
import { isWithin } from '../system/paths.ts'
import { coversHost } from './host-rules.ts'
import { Monitor } from './monitor/client.ts'
import type { Remark, Seen } from './monitor/ledger.ts'
import { firstTag } from './monitor/tags.ts'
import type { SandboxesNeeds, SandboxNeeds } from './needs.ts'
import { homeOf } from './plan-layout.ts'
import { needsPrivileges } from './privileges.ts'
import { startReadOnly, type ReadOnlySandbox } from './read-only.ts'
import { Resident, type LateCall } from './resident.ts'
import { Sandbox, type SandboxCall } from './sandbox.ts'
import { unseen, type Watch } from './watch.ts'

const canMonitor = process.platform === 'linux' && ['x64', 'arm64'].includes(process.arch)

/** Every workspace's sandbox, and the monitor that they share with the commands that run outside. */
export class Sandboxes {
  /** Why commands outside a sandbox cannot be observed here, although this is Linux. */
  unobserved: string | null = null
  readonly #needs: SandboxesNeeds
  readonly #byWorkspace = new Map<string, Sandbox>()
  readonly #readOnly = new Map<string, ReadOnlySandbox>()
  readonly #residents = new Map<string, Resident>()
  readonly #serverTags = new Map<string, number>()
  readonly #lackedPrivileges = new Map<number, string>()
  readonly #privilegedLines = new LRUCache<string, true>({ max: 200 })
  #monitor: Monitor | undefined
  #folder: string | undefined
  #tag = firstTag()

  constructor(needs: SandboxesNeeds) {
    this.#needs = needs
  }

  of(record: WorkspaceRecord): Sandbox {
    const known = this.#byWorkspace.get(record.id)
    if (known?.record.directory === record.directory && known.record.port === record.port) return known
    if (known) this.#needs.background('Closing the sandbox of a workspace that has moved', known.close())
    const sandbox = new Sandbox(this.#shared, record)
    this.#byWorkspace.set(record.id, sandbox)
    return sandbox
  }

  /** Whether one can start for the workspace. It starts none. */
  async canConfine({ directory }: WorkspaceRecord, env: Variables): Promise<boolean> {
    return 'program' in (await this.#needs.sandboxSupport.check()) && !isWithin(directory, await homeOf(env))
  }

  /** The caller closes it. */
  async startReadOnly(record: WorkspaceRecord, env: Variables): Promise<ReadOnlySandbox> {
    const sandbox = await startReadOnly(this.#shared, record, env)
    this.#readOnly.set(sandbox.id, sandbox)
    return { ...sandbox, close: () => sandbox.close().finally(() => this.#readOnly.delete(sandbox.id)) }
  }

  /** A workspace's, if it has been used. */
  find(workspaceId: string): Sandbox | undefined {
    return this.#byWorkspace.get(workspaceId)
  }

  /** Runs a command that is no turn's, such as a check, in a workspace's sandbox. Nobody is asked, and nothing outlives it. */
  async confine<Result>(
    record: WorkspaceRecord,
    line: string,
    env: Variables,
    job: (watch: Watch) => Promise<Result>,
  ): Promise<Result> {
    const [sandbox, ownerId] = [this.of(record), newId()]
    const { db, snapshots } = this.#needs
    await (await snapshots.tracker(record)).snapshot()
    const judgeHost = async (host: string): Promise<string | null> =>
      coversHost(db.projects.settingsOf(record.projectId).hosts, host)
        ? null
        : `The sandbox refused ${host}. Allow it in the project's settings.`
    const watch = await sandbox.open({
      line,
      env,
      ownerId,
      judgeHost,
      busyRefs: [],
      trace: null,
      beginLateWrite: async () => async () => {},
    })
    try {
      return await job(watch)
    } finally {
      await sandbox.stopLeftovers([ownerId])
      await watch.close()
    }
  }

  /** Watches what an unconfined command writes in `root`. Null where that cannot be done. */
  async observe(root: string, line: string, env: Variables, within?: number): Promise<Watch | null> {
    const observer = await this.#observerFor(root, line, env)
    if (!observer) return null
    const { monitor, socket } = observer
    const tag = ++this.#tag
    await monitor.calls.observe(tag, root, within)
    // A monitor that has died has reported that, and its list is lost.
    const close = async (): Promise<Seen> => (await monitor.calls.stopObserving(tag).catch(() => unseen)) ?? unseen
    return this.#observed({ socket, tag }, line, close)
  }

  /** The same for one turn of the agent that lives on a branch. */
  async observeResident(
    branchId: string,
    root: string,
    call: LateCall & Pick<SandboxCall, 'line' | 'env'>,
  ): Promise<Watch | null> {
    const observer = await this.#observerFor(root, call.line, call.env)
    if (!observer) return null
    const { monitor, socket } = observer
    if (this.#residents.get(branchId)?.root !== root) {
      await this.endResident(branchId)
      this.#residents.set(branchId, new Resident(++this.#tag, root, monitor, this.#needs.background))
    }
    const resident = this.#residents.get(branchId)!
    await resident.beginTurn(call)
    const watch = this.#observed({ socket, tag: resident.tag }, call.line, () => resident.endTurn())
    return { ...watch, pids: () => resident.pids() }
  }

  residentsIn(root: string): Resident[] {
    return [...this.#residents.values()].filter((resident) => resident.root === root)
  }

  /** Call it once the branch's agent has ended. */
  async endResident(branchId: string): Promise<void> {
    const resident = this.#residents.get(branchId)
    this.#residents.delete(branchId)
    await resident?.close()
  }

  /** The way to start a server whose writes `observeServers` notes under this name. Null where none can be. */
  async routingOfServer(name: string, root: string, line: string, env: Variables): Promise<Routing | null> {
    // Under another tag, since a call may be watching that name.
    const watch = await this.observe(root, line, env)
    await watch?.close()
    return watch && { route: { ...watch.route, tag: this.#tagOf(name) }, realPid: async (pid) => pid }
  }

  /**
   * Notes what they write until the answer is called. Any other change may be theirs too, since a server writes
   * through files that it opened earlier, and some run elsewhere.
   */
  async observeServers(name: string, root: string, within?: number): Promise<(() => Promise<Seen>) | null> {
    const [monitor, tag] = [this.#monitor, this.#tagOf(name)]
    if (!monitor) return null
    await monitor.calls.observe(tag, root, within ?? 0)
    await monitor.calls.doubt([tag, within ?? 0])
    return async () => (await monitor.calls.stopObserving(tag).catch(() => unseen)) ?? unseen
  }

  #tagOf(name: string): number {
    if (!this.#serverTags.has(name)) this.#serverTags.set(name, ++this.#tag)
    return this.#serverTags.get(name)!
  }

  /** Ends the sandboxes in a folder, with all that runs in them. */
  async closeIn(folder: string): Promise<void> {
    const inside = [...this.#byWorkspace.values()].filter(({ record }) => isWithin(folder, record.directory))
    for (const { record } of inside) this.#byWorkspace.delete(record.id)
    await Promise.all(inside.map((sandbox) => sandbox.close()))
  }

  async close(): Promise<void> {
    await Promise.all(this.#byWorkspace.values().map((sandbox) => sandbox.close()))
    const monitor = this.#monitor
    this.#monitor = undefined
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 })
    monitor?.leave()
  }

  async #observerFor(root: string, line: string, env: Variables): Promise<{ monitor: Monitor; socket: string } | null> {
    if (!canMonitor || this.unobserved || this.#privilegedLines.has(line) || needsPrivileges(line, env, root))
      return null
    const monitor = this.#startMonitor()
    const socket = await monitor.observer().catch((error: unknown) => void (this.unobserved = messageOf(error)))
    return socket ? { monitor, socket } : null
  }

  #observed(route: Watch['route'], line: string, close: Watch['close']): Watch {
    const remarks = async (): Promise<Remark[]> => {
      const program = this.#lackedPrivileges.get(route.tag)
      const text = `${program} could not gain privileges while Pleach watched what the command wrote. Run the same command again, and it will not be watched.`
      if (program) this.#privilegedLines.set(line, true)
      return program ? [{ text, certain: false }] : []
    }
    return {
      route,
      realPid: async (pid) => pid,
      remarks,
      close: () => close().finally(() => this.#lackedPrivileges.delete(route.tag)),
    }
  }

  get #shared(): SandboxNeeds {
    return {
      ...this.#needs,
      monitor: () => (canMonitor ? this.#startMonitor() : null),
      folder: () => this.#ownFolder(),
      nextTag: () => ++this.#tag,
    }
  }

  #ownFolder(): string {
    return (this.#folder ??= realpathSync.native(mkdtempSync(join(tmpdir(), 'pleach-'))))
  }

  #startMonitor(): Monitor {
    if (this.#monitor) return this.#monitor
    const monitor: Monitor = (this.#monitor = new Monitor(this.#ownFolder(), this.#needs.home.lastCalls, {
      lateWrite: (id, tag) => {
        if (this.#readOnly.has(id)) void monitor.calls.refuseHeld.asEvent(id)
        else this.#byWorkspace.forEach((sandbox) => sandbox.takeLateWrite(id, tag))
      },
      restingWrite: (tag) => this.#residents.forEach((resident) => resident.tag === tag && resident.takeLateWrite()),
      lackedPrivileges: (tag, program) => void this.#lackedPrivileges.set(tag, program),
    }))
    void monitor.gone.then(() => {
      if (this.#monitor !== monitor) return
      this.#monitor = undefined
      this.#residents.clear()
      const failure = new Error(
        'Its process has ended, and with it what ran in the sandboxes. The next command starts it again.',
      )
      this.#needs.background(
        "Watching commands' writes",
        Promise.all([this.closeIn('/'), ...this.#readOnly.values().map(({ close }) => close())]).then(() =>
          Promise.reject(failure),
        ),
      )
    })
    return monitor
  }
}
