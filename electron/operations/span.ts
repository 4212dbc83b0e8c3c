import { type CommitRecord, jumpsOf, type Mark } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { ManifestEntry } from '../db/manifests.ts'
import { backwards, pathsOf, requireBackups, transitionsOf } from '../graph/manifests.ts'
import { View } from '../graph/marks.ts'
import type { SnapshotId, Transition } from '../snapshots/manifest.ts'
import { isWork, narrateMarks, type Scene, subjectOf, toTakeBack } from './proposal.ts'

/** What one commit did to the files of its line, on behalf of the commit that it is about. */
interface Layer {
  readonly commit: CommitRecord
  readonly aboutId: string
  readonly entries: readonly ManifestEntry[]
}

function layersOf(db: Db, commit: CommitRecord): Layer[] {
  if (!jumpsOf(commit).conversation)
    return [{ commit, aboutId: subjectOf(db, commit).id, entries: db.manifests.of(commit.id) }]
  // What a jump wrote only brought the files to its parent. Beyond that, it has what it carried.
  return db.manifests
    .carriedBy(commit.id)
    .map((entry) => ({ commit, aboutId: entry.carriedFor ?? '', entries: [entry] }))
}

/** What a turn's processes wrote late lies on top of the commits that were made before. */
function inOrderOfWriting(layers: readonly Layer[]): readonly Layer[] {
  const late = layers.flatMap((layer) =>
    layer.entries.filter((it) => it.late).map((it) => ({ ...layer, entries: [it] })),
  )
  if (late.length === 0 || layers.some(({ entries }) => entries.some(({ after }) => !after))) return layers
  const ordered = layers.flatMap((layer) =>
    layer.entries.filter((it) => !it.late).map((it) => ({ ...layer, entries: [it] })),
  )
  const timeOf = ({ commit, entries }: Layer): number => entries[0]?.at ?? commit.createdAt
  for (const layer of late) ordered.splice(ordered.findLastIndex((it) => timeOf(it) <= timeOf(layer)) + 1, 0, layer)
  return ordered
}

/**
 * The commits that a jump leaves behind. With `carries`, the reverts among them stay in force where they are about a
 * commit that `destination` has too: retrying a turn must not bring back an earlier one that the user has reverted.
 */
export class Span {
  /** The marks that stay in force. */
  readonly marks: Record<string, Mark> = {}
  /** The commits that are taken back as a whole, so that what they did to git goes too. */
  readonly undone: CommitRecord[] = []
  readonly #narrations: string[] = []
  readonly #db: Db
  readonly #destination: View
  readonly #takenBack: Layer[] = []
  readonly #carried: Layer[] = []
  /** Whether the carried layers are taken back with the rest, and then made again. */
  readonly #repeats: boolean

  constructor(db: Db, left: readonly CommitRecord[], destination: View, carries: boolean) {
    this.#db = db
    this.#destination = destination
    const leftIds = new Set(left.map(({ id }) => id))
    const stays = (id: string): boolean => {
      const subjectId = subjectOf(db, db.commits.get(id)).id
      return carries && destination.held.has(subjectId) && !leftIds.has(subjectId)
    }
    const all: Layer[] = []
    let repeats = false
    for (const commit of left) {
      const jumps = jumpsOf(commit)
      const isCarried = commit.kind === 'revert' && !jumps.conversation && stays(commit.id)
      for (const layer of layersOf(db, commit)) {
        all.push(layer)
        ;(stays(layer.aboutId) ? this.#carried : this.#takenBack).push(layer)
      }
      if (!isCarried && !jumps.conversation) this.undone.push(commit)
      if (isCarried) this.marks[commit.id] ??= { reverted: false, byId: null }
      if (isCarried && Object.keys(commit.marks).length === 0) this.#narrations.push(commit.narration)
      if (!isCarried && !jumps.conversation && !jumps.files) continue
      for (const [id, mark] of Object.entries(commit.marks).filter(([marked]) => stays(marked))) {
        const wasReverted = (this.marks[id] ?? new View(db, commit.previousHeadId).markOf(id)).reverted
        this.marks[id] = mark
        if (isCarried || jumps.conversation || wasReverted === mark.reverted) continue
        // A rewind of the files reverted many commits in one write, so this one's share is its own manifest.
        const marked = db.commits.get(id)
        const manifest = db.manifests.of(id)
        if (isWork(marked))
          this.#carried.push({ commit: marked, aboutId: id, entries: mark.reverted ? backwards(manifest) : manifest })
        repeats = true
      }
    }
    this.#repeats = repeats
    if (repeats) this.#takenBack = all
  }

  get paths(): string[] {
    return pathsOf([...this.#takenBack, ...this.#carried].flatMap(({ entries }) => entries))
  }

  /** For the jump's manifest, so that a later one can take these back. */
  get carried(): ManifestEntry[] {
    const kept = this.#carried.filter(({ commit }) => !commit.expired)
    return kept.flatMap(({ aboutId, entries }) => entries.map((entry) => ({ ...entry, carriedFor: aboutId })))
  }

  /** What the model must hear again, since the commits that told it are left behind. */
  get narration(): string[] {
    return [...narrateMarks(this.#db, this.#destination, this.marks), ...this.#narrations]
  }

  /** The transitions, oldest first, whose revert leaves the span. */
  toTakeBack(scene: Scene, now: SnapshotId): Transition[] {
    for (const { commit, entries } of this.#takenBack) if (pathsOf(entries).length > 0) requireBackups(commit)
    const repeated = this.#repeats ? transitionsOf(backwards(this.carried)) : []
    const layers = inOrderOfWriting(this.#takenBack)
    return [...repeated, ...layers.flatMap(({ commit, entries }) => toTakeBack(scene, commit, entries, now))]
  }
}
