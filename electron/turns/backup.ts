import { isPlainObject } from 'es-toolkit'
import type { Uncovered } from '../../shared/files.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { ManifestEntry } from '../db/manifests.ts'
import { netChanges, toFileChanges } from '../graph/manifests.ts'
import type { Written } from '../processes/writers.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import { snapshotFollowing } from '../snapshots/calls/out-of-sight.ts'
import { recordCall } from '../snapshots/calls/record.ts'
import { attribute, type Evidence, nothingWritten } from '../snapshots/calls/writers.ts'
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

/** What a call's processes wrote; null where that cannot be known. */
type Seen = Written | null

interface OpenCall {
  /** The paths that a file tool said it would write. */
  readonly named: readonly string[]
  readonly entry: ManifestEntry
  readonly position: number
  readonly since: number
  readonly release: () => void
}

/** Of a call that named these paths, and whose processes wrote those. */
export function evidenceOf(named: readonly string[], written: Written): Evidence {
  return { ...written, paths: [...written.paths, ...named], rest: written.delegated ? 'unsure' : 'others' }
}

function together(calls: readonly Evidence[]): Evidence {
  const rests = new Set(calls.map(({ rest }) => rest))
  return {
    paths: calls.flatMap(({ paths }) => paths),
    trees: calls.flatMap(({ trees }) => trees),
    shared: calls.flatMap(({ shared }) => shared),
    rest: rests.has('unsure') ? 'unsure' : rests.has('own') ? 'own' : 'others',
  }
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
  /** By call, the paths that another agent says it has written. */
  readonly #reported = new Map<string, Set<string>>()
  readonly #evidence: Evidence[] = []
  /** A call may have written what its snapshot did not look at. */
  #mayLackWrites = false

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
      const entry = { callId, before: await this.#snapshot(include), after: null, include, changes: [], at: Date.now() }
      // What changed before the call is not the turn's.
      this.#tracker.takeUncovered()
      this.#tracker.takeDeparted()
      const position = this.#db.manifests.lengthOf(this.#commit.id)
      this.#db.manifests.save(this.#commit.id, position, entry)
      return { named, entry, position, since, release }
    } catch (error) {
      release()
      throw error
    }
  }

  /** Where no monitor knows better, these paths are the open call's own. */
  report(callId: string, paths: readonly string[]): void {
    const reported = this.#reported.get(callId) ?? new Set()
    for (const path of paths) reported.add(path)
    this.#reported.set(callId, reported)
  }

  /** What else has changed since the call began, beyond the paths that it named and `written`, is a hand edit. */
  end(callId: string, written: Seen | Promise<Seen>): Promise<void> {
    const opening = this.#calls.get(callId)
    this.#calls.delete(callId)
    // A call that never opened has told its own caller why.
    const ending = Promise.resolve(opening?.catch(() => undefined)).then(
      (call) => call && this.#close(call, callId, written),
    )
    this.#endings.push(ending)
    return ending
  }

  #evidenceOf(callId: string, named: readonly string[], written: Seen): Evidence {
    if (written) return evidenceOf(named, written)
    // A file tool writes nothing but what it names.
    if (named.length > 0) return { ...nothingWritten, paths: named, rest: 'others' }
    return { ...nothingWritten, paths: [...(this.#reported.get(callId) ?? [])], rest: 'unsure' }
  }

  async #close(call: OpenCall, callId: string, written: Seen | Promise<Seen>): Promise<void> {
    const { named, entry, position, since, release } = call
    const tracker = this.#tracker
    try {
      const evidence = this.#evidenceOf(callId, named, await written)
      this.#evidence.push(evidence)
      const { after, followed, isWhole } = await snapshotFollowing(tracker, entry.before, entry.include, evidence)
      this.#mayLackWrites ||= !isWhole
      if (!isWhole) tracker.expectVerification()
      const departures = tracker.takeDeparted()
      for (const { identity } of departures) this.#departed.add(identity)
      const { uncovered, concerns, ...record } = await recordCall(
        tracker,
        { before: entry.before, after },
        {
          since,
          earlier: this.#times,
          command: commandOf(this.#db, this.#commit.id, entry.callId),
          departed: { identities: this.#departed, paths: new Set(departures.map(({ path }) => path)) },
        },
        evidence,
      )
      this.#times.push([since, Date.now()])
      for (const snapshot of [record.before, record.after, after]) await this.#keep(snapshot)
      this.#db.manifests.save(this.#commit.id, position, { ...entry, ...record, at: Date.now() })
      for (const path of followed.filter(concerns)) this.#followed.add(path)
      for (const item of tracker.takeUncovered().filter(({ path }) => concerns(path))) {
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
  async finish(writtenBy: (callId: string) => Seen | Promise<Seen>): Promise<TurnFiles> {
    await Promise.all([...this.#endings, ...[...this.#calls.keys()].map((id) => this.end(id, writtenBy(id)))])
    const [snapshot, head] = await Promise.all([this.#snapshot([]), this.#workspace.head()])
    return { snapshot, head }
  }

  /** Walks the workspace for writes that the watcher missed, and adds those of its calls to the closed turn. */
  verifyLater(): void {
    if (this.#evidence.length === 0) return
    const description = `Checking the backup of "${this.#commit.title}"`
    if (this.#mayLackWrites) this.#workspace.verifyLater(description, this.#verify())
    else this.#workspace.catchUpLater(description, this.#tracker)
  }

  async #verify(): Promise<void> {
    const db = this.#db
    const { store } = this.#tracker
    const { id, sessionId } = this.#commit
    const missed = await this.#tracker.verify()
    const version = db.versions.find(id)
    if (!missed || !version) return
    const { before } = missed
    const { after, unsure } = await attribute(store, missed, together(this.#evidence))
    const changes = await store.diff(before, after)
    if (changes.length === 0) return
    const snapshot = await snapshotWith(store, version.snapshot, changes)
    await store.keep(`${id}/verified`, [before, after, missed.after, snapshot])
    const entry = { callId: null, before, after, include: [], changes, unsure: [...unsure] }
    db.transaction(() => {
      db.manifests.save(id, db.manifests.lengthOf(id), entry)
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
