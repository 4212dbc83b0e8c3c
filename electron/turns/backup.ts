import type { Uncovered } from '../../shared/files.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { ManifestEntry } from '../db/manifests.ts'
import { netChanges, toFileChanges } from '../graph/manifests.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import type { SnapshotId } from '../snapshots/manifest.ts'
import { ancestorsOf } from '../snapshots/paths.ts'
import type { Tracker } from '../snapshots/tracker.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import type { TurnFiles } from './close-turn.ts'

const movedOutOfIgnored = 'It was moved here from an ignored folder, where a revert cannot put it back.'

interface OpenCall {
  readonly entry: ManifestEntry
  readonly position: number
  release(): void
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

  async #open(callId: string, include: readonly string[], signal: AbortSignal): Promise<OpenCall> {
    const { release } = await this.#workspace.acquire(signal, this.#stop)
    try {
      const entry = { callId, before: await this.#snapshot(include), after: null, include, changes: [] }
      // What changed before the call is not the turn's.
      this.#tracker.takeUncovered()
      this.#tracker.takeSurfaced()
      const position = this.#length++
      this.#db.manifests.save(this.#commit.id, position, entry)
      return { entry, position, release }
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

  async #close(call: OpenCall): Promise<void> {
    try {
      const after = await this.#withoutSurfaced(await this.#snapshot(call.entry.include))
      const changes = await this.#tracker.store.diff(call.entry.before, after)
      this.#db.manifests.save(this.#commit.id, call.position, { ...call.entry, after, changes })
      for (const item of this.#tracker.takeUncovered()) this.uncovered.set(item.path, item)
    } finally {
      call.release()
    }
  }

  /** What was in an ignored folder before the turn would pass for the turn's work, and a revert would delete it. */
  async #withoutSurfaced(snapshot: SnapshotId): Promise<SnapshotId> {
    const { store } = this.#tracker
    const [start = snapshot] = this.#kept
    const paths = new Set<string>()
    for (const { path, madeAt } of this.#tracker.takeSurfaced()) {
      // What the turn only put aside for a while is in its first snapshot.
      if (madeAt < this.#commit.createdAt && (await store.stateAt(start, path))?.kind === 'absent') paths.add(path)
    }
    const outermost = [...paths].filter((path) => !ancestorsOf(path).some((folder) => paths.has(folder)))
    if (outermost.length === 0) return snapshot
    for (const path of outermost) this.uncovered.set(path, { path, reason: movedOutOfIgnored })
    const left = outermost.map((path) => ({ path, after: null }))
    return this.#keep(await snapshotWith(store, snapshot, left))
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
