import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { PleachError } from '../../shared/errors.ts'
import type { WorktreeProgress } from '../../shared/projects.ts'
import type { Origin, WorkspaceChange, WorkspaceRecord } from '../db/workspaces.ts'
import { headOf } from '../git/refs.ts'
import { readHead, type GitState } from '../git/state/changes.ts'
import { GitStateCache } from '../git/state/read.ts'
import type { Launch } from '../processes/launch.ts'
import { ownedByHost } from '../processes/owner.ts'
import type { Resident } from '../sandbox/resident.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Watch } from '../sandbox/watch.ts'
import type { Store } from '../snapshots/store.ts'
import type { Tracker } from '../snapshots/tracker.ts'
import { unlessAborted } from '../system/abort.ts'
import type { Variables } from '../system/environment.ts'
import { Locks } from '../system/locks.ts'
import type { Terminal } from '../terminals/terminal.ts'
import type { Supplying } from './dependencies/dependencies.ts'
import { variablesIn } from './dependencies/variables.ts'
import type { WorkspaceNeeds } from './needs.ts'
import { Services } from './services.ts'
import { claimFreePorts } from './setup/ports.ts'
import { type Task, Tasks } from './tasks.ts'

/** The right to write in a workspace. One exists at a time; a function that takes one needs it held. */
export interface Lease {
  readonly workspace: Workspace
  /** Nobody takes the files for a branch's state while `job` has them half written. */
  atomically<Result>(job: () => Promise<Result>): Promise<Result>
  release(): void
}

export type LogSource = 'setup' | 'run'

// Long enough for another session's ordinary tool call to end.
const patienceMs = 5000
const logLength = 200_000

/** A checkout or a worktree: the one owner of who may write in it, and of what runs in it. */
export class Workspace {
  readonly id: string
  /** Its creation and start commands, and its run command. */
  readonly services: Services<LogSource>
  readonly tasks: Tasks
  readonly log: Record<LogSource, string> = { setup: '', run: '' }
  terminal: Terminal | undefined
  readonly #needs: WorkspaceNeeds
  readonly #locks = new Locks()
  readonly #git = new GitStateCache()
  #stopWriter: (() => Promise<unknown>) | undefined
  #ports: Promise<void> | undefined
  #verified: Promise<unknown> = Promise.resolve()

  constructor(needs: WorkspaceNeeds, id: string) {
    this.id = id
    this.#needs = needs
    this.services = new Services(needs.background)
    this.tasks = new Tasks(() =>
      needs.events.emit('workspace.progress', this.record.projectId, { workspaceId: id, progress: this.progress }),
    )
  }

  get record(): WorkspaceRecord {
    return this.#needs.db.workspaces.get(this.id)
  }

  /** Null unless Pleach made it. */
  get origin(): Origin | null {
    return this.#needs.db.workspaces.originOf(this.id)
  }

  get repository(): string | null {
    return this.#needs.db.workspaces.repositoryOf(this.record)
  }

  get progress(): WorktreeProgress | null {
    return this.tasks.progress ? { workspaceId: this.id, ...this.tasks.progress } : null
  }

  update(change: WorkspaceChange): WorkspaceRecord {
    return this.#needs.db.workspaces.update(this.id, change)
  }

  updateOrigin(change: Partial<Origin>): void {
    const { origin } = this
    if (origin) this.#needs.db.workspaces.setOrigin(this.id, { ...origin, ...change })
  }

  /** How a command or a terminal starts here. */
  launchWith(env: Launch['env']): Omit<Launch, 'command'> {
    return { cwd: this.record.directory, env: this.variables(env), owner: ownedByHost(this.#needs.db) }
  }

  /** A caller's variables, as all that runs here gets them: with its port, its own code and its own dependencies. */
  variables(env: Launch['env']): Variables {
    return variablesIn(this.#needs.db, this.record, env)
  }

  /** Makes sure that its ports are free. It looks once, since later it could not tell its own servers from others. */
  claimPorts({ again = false } = {}): Promise<void> {
    if (again) this.#ports = undefined
    return (this.#ports ??= claimFreePorts(this.#needs.db, this.id).catch((error: unknown) => {
      this.#ports = undefined
      throw error
    }))
  }

  /** Copies the dependencies that it lacks from a parent. Answers with warnings. */
  copyDependencies(from: Supplying, task: Task): Promise<string[]> {
    return this.#needs.dependencies.supply(this.record, from, task)
  }

  /** Makes its dependencies equal `parent`'s again. Only for a worktree in which nobody works: it overwrites them. */
  refreshDependencies(parent: Workspace, env: Variables, signal?: AbortSignal): Promise<string[]> {
    const from = { parent: parent.record.directory, env, replaces: true }
    return this.tasks.run('setup', signal, (task) => this.copyDependencies(from, task))
  }

  /** Records how its creation or reset ended, and tells those who wait for that. */
  settle(change: WorkspaceChange & { status: 'ready' | 'failed' }): void {
    const { id: workspaceId, projectId, name, directory, branch, message } = this.update(change)
    const { events } = this.#needs
    if (change.status === 'ready')
      events.emit('worktree.ready', projectId, { workspaceId, name, directory, branch: branch ?? '' })
    else events.emit('worktree.failed', projectId, { workspaceId, name, directory, message: message ?? '' })
  }

  appendToLog(source: LogSource, text: string): void {
    this.log[source] = (this.log[source] + text).slice(-logLength)
    this.#needs.events.emit('workspace.log', this.record.projectId, { workspaceId: this.id, source, text })
  }

  store(): Promise<Store> {
    return this.#needs.snapshots.store(this.record.projectId)
  }

  tracker(): Promise<Tracker> {
    return this.#needs.snapshots.tracker(this.record)
  }

  /** Stops watching its folder, which is about to move or has gone. */
  stopTracking(): Promise<void> {
    return this.#needs.snapshots.release(this.record.directory)
  }

  /** The commit that git has checked out here; null without one. */
  async head(): Promise<string | null> {
    const { directory } = this.record
    const known = this.#git.unchanged(directory)
    if (known) return readHead(known.values.HEAD).commit || null
    return this.repository && existsSync(join(directory, '.git')) ? headOf(directory) : null
  }

  /** Null without git. */
  gitState(): Promise<GitState | null> {
    return this.#git.read(this.record.directory)
  }

  /** Runs `job` at a moment when no operation has the files half written. */
  read<Result>(job: (tracker: Tracker) => Promise<Result>): Promise<Result> {
    return this.#locks.run('whole', async () => job(await this.tracker()))
  }

  /** Runs the walk that follows a turn. It may add to that turn, so `write`, `replace` and previews wait for it. */
  verifyLater(description: string, walk: Promise<void>): void {
    this.#needs.background(description, walk)
    this.#verified = Promise.allSettled([this.#verified, walk]).then(() => {})
  }

  /** Runs the walk that follows a turn whose writes are all known. It can add nothing to that, so nothing waits for it. */
  catchUpLater(description: string, tracker: Tracker): void {
    this.#needs.background(description, tracker.catchUp(this.#needs.leaving))
  }

  async verified(): Promise<void> {
    const residents = this.#residents.map((resident) => resident.settleWithLogs())
    await Promise.all([this.#verified, this.#sandbox?.settleWithLogs(), ...residents])
  }

  /** The commands that these turns left running in the sandbox or under another agent, as people know them. */
  leftovers(commitIds: readonly string[]): string[] {
    return [...(this.#sandbox?.leftovers(commitIds) ?? []), ...this.#needs.processes.assignedTo(commitIds)]
  }

  /** Ends them, and has their last writes recorded. True if there were any. Its caller holds the lease. */
  async stopLeftovers(commitIds: readonly string[]): Promise<boolean> {
    const { processes } = this.#needs
    const hadAny = processes.assignedTo(commitIds).length > 0
    await processes.stopAssignedTo(commitIds)
    if (hadAny) await Promise.all(this.#residents.map((resident) => resident.settleWithLogs()))
    return ((await this.#sandbox?.stopLeftovers(commitIds)) ?? false) || hadAny
  }

  /** Whether an agent that was not allowed everything wrote the files that it began with, or has written here since. */
  get holdsAgentsWork(): boolean {
    const turns = (): { workspaceId: string | null }[] => this.#needs.db.commits.byConfinedAgents(this.record.projectId)
    return this.origin?.fromAgent === true || turns().some(({ workspaceId }) => workspaceId === this.id)
  }

  canConfine(env: Variables): Promise<boolean> {
    return this.#needs.sandboxes.of(this.record).ready(this.variables(env))
  }

  /** Gives `job` its sandbox, as the one writer. */
  async confine<Result>(
    line: string,
    env: Variables,
    signal: AbortSignal,
    job: (watch: Watch) => Promise<Result>,
  ): Promise<Result> {
    const lease = await this.acquire(signal)
    return this.#needs.sandboxes.confine(this.record, line, this.variables(env), job).finally(lease.release)
  }

  get #residents(): Resident[] {
    return this.#needs.sandboxes.residentsIn(this.record.directory)
  }

  get #sandbox(): Sandbox | undefined {
    return this.#needs.sandboxes.find(this.id)
  }

  /** For a turn's tool call, which waits as long as it takes. `stop` ends the turn, should the user ask for that. */
  async acquire(signal?: AbortSignal, stop?: () => Promise<unknown>): Promise<Lease> {
    const unlock = await unlessAborted(this.#locks.acquire('write'), signal, (late) => late())
    await Promise.all([this.#sandbox?.settle(), ...this.#residents.map((resident) => resident.settle())])
    this.#stopWriter = stop
    let isHeld = true
    return {
      workspace: this,
      atomically: (job) => this.#locks.run('whole', job),
      release: () => {
        if (!isHeld) return
        isHeld = false
        this.#stopWriter = undefined
        unlock()
      },
    }
  }

  /** Runs `job` as the one writer. A command that keeps it waiting is stopped if `stopRunning`, and else is a refusal. */
  async write<Result>({ stopRunning = false }, job: (lease: Lease) => Promise<Result>): Promise<Result> {
    await this.verified()
    for (;;) {
      const patience = AbortSignal.timeout(patienceMs)
      const lease = await this.acquire(patience).catch(() => null)
      if (lease) return job(lease).finally(lease.release)
      if (this.#stopWriter && !stopRunning) {
        throw new PleachError(
          'BusyError',
          `An agent is running a command in ${this.record.name}. Wait for it, or stop it first.`,
        )
      }
      await this.#stopWriter?.()
    }
  }

  /** Queues a removal, a reset or their undo. Each decides which files are here, so `ready` waits for it. */
  replace<Result>(job: () => Promise<Result>): Promise<Result> {
    return this.#locks.run('replace', job)
  }

  /** For use inside `replace`: ends all that runs here, then runs `job` as the one writer. */
  async evacuate<Result>(signal: AbortSignal | undefined, job: (lease: Lease) => Promise<Result>): Promise<Result> {
    await Promise.all([this.services.stop(), this.#needs.stopProcessesIn(this.record.directory), this.verified()])
    const lease = await this.acquire(signal)
    return job(lease).finally(lease.release)
  }

  /** Answers once no removal or reset is under way, the files are there and the start commands have ended, well or not. */
  async ready(signal?: AbortSignal): Promise<WorkspaceRecord> {
    await unlessAborted(
      this.replace(async () => {}),
      signal,
    )
    const { status, setup } = this.record
    if (status !== 'ready' || setup === 'running') await unlessAborted(this.services.ended('setup'), signal)
    await this.claimPorts()
    return this.record
  }

  async close(): Promise<void> {
    await Promise.all([this.services.close(), this.terminal?.close(), this.verified()])
  }
}
