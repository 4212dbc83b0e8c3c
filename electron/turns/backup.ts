import { isPlainObject } from 'es-toolkit'
import type { Uncovered } from '../../shared/files.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { ManifestEntry } from '../db/manifests.ts'
import { netChanges, toFileChanges } from '../graph/manifests.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import { snapshotFollowing } from '../snapshots/calls/out-of-sight.ts'
import { recordCall } from '../snapshots/calls/record.ts'
import type { SnapshotId } from '../snapshots/manifest.ts'
import type { Tracker } from '../snapshots/tracker.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import type { TurnFiles } from './close-turn.ts'

/** What a call ran. Another agent's whole turn is one call. */
export function commandOf(db: Db, commitId: string, callId: string | null): string {
  const tools = db.messages.partsOf(commitId).filter((part) => part.type === 'tool')
  const own = tools.filter((part) => part.callId === callId)
  return (own.length > 0 ? own : tools)
    .map(({ input, title }) => (isPlainObject(input) && input.command ? [input.command].flat().join(' ') : title))
    .join('\n')
}

interface OpenCall {
  readonly entry: ManifestEntry
  readonly position: number
  readonly since: number
  readonly release: () => void
}

/** Brackets each writing call of one turn with snapshots, and stores its manifest as it goes. */
export class TurnBackup {
  readonly uncovered = new Map<string, Uncovered>()
  readonly #db: Db
  readonly #commit: CommitRecord
  readonly #workspace: Workspace
  readonly #stop: () => Promise<void>
  readonly #tracker: Tracker
  readonly #kept = new Set<SnapshotId>()
  readonly #calls = new Map<string, Promise<OpenCall>>()
  readonly #endings: Promise<void>[] = []
  /** What a call took out of the snapshots' sight. The turn's later calls may change it again. */
  readonly #followed = new Set<string>()
  readonly #departed = new Set<string>()
  readonly #times: [from: number, to: number][] = []
  #length = 0

  /** `stop` ends the turn, for an operation that needs the workspace. */
  constructor(db: Db, commit: CommitRecord, workspace: Workspace, tracker: Tracker, stop: () => Promise<void>) {
    this.#db = db
    this.#stop = stop
    this.#commit = commit
    this.#workspace = workspace
    this.#tracker = tracker
  }

  async begin(callId: string, include: readonly string[], signal: AbortSignal): Promise<void> {
    const opening = this.#open(callId, include, signal)
    this.#calls.set(callId, opening)
    await opening.catch((error: unknown) => {
      this.#calls.delete(callId)
      throw error
    })
  }

  async #open(callId: string, named: readonly string[], signal: AbortSignal): Promise<OpenCall> {
    const { release } = await this.#workspace.acquire(signal, this.#stop)
    try {
      const since = this.#tracker.fileTime()
      const include = [...named, ...this.#followed]
      const entry = { callId, before: await this.#snapshot(include), after: null, include, changes: [] }
      // What changed before the call is not the turn's.
      this.#tracker.takeUncovered()
      this.#tracker.takeDeparted()
      const position = this.#length++
      this.#db.manifests.save(this.#commit.id, position, entry)
      return { entry, position, since, release }
    } catch (error) {
      release()
      throw error
    }
  }

  end(callId: string): Promise<void> {
    const opening = this.#calls.get(callId)
    this.#calls.delete(callId)
    // A call that never opened has told its own caller why.
    const ending = Promise.resolve(opening?.catch(() => undefined)).then((call) => call && this.#close(call))
    this.#endings.push(ending)
    return ending
  }

  async #close({ entry, position, since, release }: OpenCall): Promise<void> {
    const tracker = this.#tracker
    try {
      const { after, followed } = await snapshotFollowing(tracker, entry.before, entry.include)
      const departures = tracker.takeDeparted()
      for (const { identity } of departures) this.#departed.add(identity)
      const { uncovered, ...record } = await recordCall(
        tracker,
        { before: entry.before, after },
        {
          since,
          earlier: this.#times,
          command: commandOf(this.#db, this.#commit.id, entry.callId),
          departed: { identities: this.#departed, paths: new Set(departures.map(({ path }) => path)) },
        },
      )
      this.#times.push([since, Date.now()])
      for (const snapshot of [record.before, record.after]) await this.#keep(snapshot)
      this.#db.manifests.save(this.#commit.id, position, { ...entry, ...record })
      for (const path of followed) this.#followed.add(path)
      for (const item of tracker.takeUncovered()) {
        // It was only left out until the snapshot that followed it.
        if (this.#followed.has(item.path) && (await tracker.store.stateAt(after, item.path))?.kind === 'file') continue
        this.uncovered.set(item.path, item)
      }
      for (const item of uncovered) this.uncovered.set(item.path, item)
    } finally {
      release()
    }
  }

  /** Closes the calls that a dead or stopped agent left open, and answers with the files as the turn leaves them. */
  async finish(): Promise<TurnFiles> {
    await Promise.all([...this.#endings, ...[...this.#calls.keys()].map((callId) => this.end(callId))])
    const [snapshot, head] = await Promise.all([this.#snapshot([]), this.#workspace.head()])
    return { snapshot, head }
  }

  /** Walks the workspace for writes that the watcher missed, and adds them to the closed turn. */
  verifyLater(): void {
    if (this.#length > 0) this.#workspace.verifyLater(`Checking the backup of "${this.#commit.title}"`, this.#verify())
  }

  async #verify(): Promise<void> {
    const db = this.#db
    const { store } = this.#tracker
    const { id, sessionId } = this.#commit
    const missed = await this.#tracker.verify()
    const changes = missed ? await store.diff(missed.before, missed.after) : []
    const version = db.versions.find(id)
    if (!missed || !version || changes.length === 0) return
    const snapshot = await snapshotWith(store, version.snapshot, changes)
    await store.keep(`${id}/verified`, [missed.before, missed.after, snapshot])
    db.transaction(() => {
      db.manifests.save(id, this.#length++, { callId: null, ...missed, include: [], changes })
      db.versions.save(sessionId, { ...version, snapshot })
      db.commits.update(id, { files: toFileChanges(netChanges(db.manifests.of(id))) })
    })
  }

  async #snapshot(include: readonly string[]): Promise<SnapshotId> {
    return this.#keep(await this.#tracker.snapshot(include))
  }

  async #keep(snapshot: SnapshotId): Promise<SnapshotId> {
    if (!this.#kept.has(snapshot)) {
      await this.#tracker.store.keep(`${this.#commit.id}/${snapshot}`, [snapshot])
      this.#kept.add(snapshot)
    }
    return snapshot
  }
}
