import { memoize, once, uniqBy } from 'es-toolkit'
import { jumpsOf, type CommitOf, type CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { FileWrite } from '../../db/file-writes.ts'
import { withRenames } from '../../merge/renames.ts'
import { subjectOf } from '../../operations/proposal.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import type { Store } from '../../snapshots/store.ts'
import { headAt, isAt, lineageOf, placeAfter, placeBefore, placeOn, type Place } from './place.ts'

/** A file as it once was. */
export interface Revision {
  readonly blob: string
  /** The turn that wrote the lines which no source has. */
  readonly turnId?: string
  /** Nothing recorded says that lines came from it, so a blank line or a bracket in common is taken for chance. */
  readonly isGuess?: boolean
  /** Where its lines may come from, the likeliest first. All are older, so there is no circle. */
  sources(): Promise<Revision[]>
}

export interface FileAt {
  readonly path: string
  readonly blob: string
}

/** Each guess costs a comparison, and a file such as a lock file is changed in every worktree. */
const mostGuesses = 20

/** The revisions of a project's files, read as far as they are asked for, and only from the writes of those files. */
export class FileHistory {
  readonly #db: Db
  readonly #store: Store
  readonly #signal: AbortSignal
  readonly #writesOf: (path: string) => FileWrite[]
  readonly #made = new Map<FileWrite, Revision>()

  constructor(db: Db, store: Store, projectId: string, signal: AbortSignal) {
    this.#db = db
    this.#store = store
    this.#signal = signal
    this.#writesOf = memoize((path: string) => db.fileWrites.of(projectId, path))
  }

  /** The file as it was found at a place. What differs from the last write there came by hand, or through git. */
  found(file: FileAt, place: Place, snapshot: () => SnapshotId): Revision {
    const last = this.#lastWrite(file, place)
    const [written] = this.#after(last)
    if (written?.blob === file.blob) return written
    const sources = async (): Promise<Revision[]> => [
      ...(written ? [written] : await this.#renamedByHand(file.path, place, snapshot())),
      ...this.#throughGit(file.path, place, last),
    ]
    return { blob: file.blob, sources: once(sources) }
  }

  /** A file that the place does not have in this form: the other side of a diff, or what an operation would write. */
  other({ path, blob }: FileAt, place: Place | null, there: readonly Revision[]): Revision {
    const lineage = place ? [...lineageOf(this.#db, place)] : []
    const isOwn = (write: FileWrite): boolean => lineage.some((each) => isAt(each.place, write))
    const newest = this.#writesOf(path).toReversed()
    const writes = [...newest.filter(isOwn), ...newest.filter((write) => !isOwn(write))]
    const exact = writes.find(({ before, after }) => before === blob || after === blob)
    const sources = async (): Promise<Revision[]> => {
      if (exact) return exact.after === blob ? this.#after(exact) : this.#before(exact)
      const latest = uniqBy(writes, ({ workspaceId }) => workspaceId).slice(0, mostGuesses)
      return [...there, ...[...latest, ...writes.slice(0, mostGuesses)].flatMap((write) => this.#after(write))]
    }
    return { blob, sources: once(sources) }
  }

  #lastWrite({ path, blob }: FileAt, start: Place): FileWrite | undefined {
    const writes = this.#writesOf(path)
    for (const { place, child } of lineageOf(this.#db, start)) {
      // A sub-agent takes its parent's files as they are: in the middle of a turn, or after another session's.
      const wasTaken = (write: FileWrite): boolean =>
        write.after === blob &&
        write.sequence >= place.sequence &&
        write.createdAt <= (child?.createdAt ?? 0) &&
        isAt({ ...place, sequence: Infinity }, write)
      const taken = child?.kind === 'sub-agent' ? writes.findLast(wasTaken) : undefined
      const last = taken ?? writes.findLast((write) => isAt(place, write))
      if (last) return last
    }
    return undefined
  }

  #after(write: FileWrite | undefined): Revision[] {
    if (!write?.after) return []
    const turnId = write.kind === 'turn' ? write.commitId : undefined
    const made = this.#made.get(write) ?? { blob: write.after, turnId, sources: once(() => this.#sourcesOf(write)) }
    this.#made.set(write, made)
    return [made]
  }

  async #before(write: FileWrite): Promise<Revision[]> {
    const place = placeBefore(this.#db, write)
    const snapshot = (): SnapshotId => this.#snapshotsOf(write).before
    if (write.before) return [this.found({ path: write.path, blob: write.before }, place, snapshot)]
    return this.#sameFileIn(snapshot(), place, write.path, this.#snapshotsOf(write).after)
  }

  #snapshotsOf({ commitId, entry }: FileWrite): Record<'before' | 'after', SnapshotId> {
    const { before = '', after } = this.#db.manifests.of(commitId)[entry] ?? {}
    return { before, after: after ?? before }
  }

  async #sourcesOf(write: FileWrite): Promise<Revision[]> {
    const own = await this.#before(write)
    if (write.kind === 'turn') return [...own, ...(await this.#earlierInTurn(write, own))]
    const commit = this.#db.commits.get(write.commitId)
    const { after } = this.#snapshotsOf(write)
    const others: Revision[] = []
    for (const [snapshot, place] of this.#takenFrom(commit, write))
      others.push(...(await this.#sameFileIn(snapshot, place, write.path, after)))
    // A rewind returns to lines that the turns which it leaves may have written again.
    return jumpsOf(commit).files ? [...others, ...own] : [...own, ...others]
  }

  /** A turn did not write what it took out in one call and put back in another, under this name or a new one. */
  async #earlierInTurn(write: FileWrite, own: readonly Revision[]): Promise<Revision[]> {
    const first = this.#writesOf(write.path).find(({ commitId }) => commitId === write.commitId) ?? write
    if (first !== write) return this.#before(first)
    if (own.length > 0) return []
    const manifest = this.#db.manifests.of(write.commitId)
    const [start, end] = [manifest[0]?.before, manifest.at(-1)?.after]
    if (manifest.length === 1 || !start || !end) return []
    const place = { ...placeBefore(this.#db, write), sequence: write.sequence - 1 }
    return this.#sameFileIn(start, place, write.path, end)
  }

  /** An operation writes no line of its own. These are the files that it takes them from. */
  #takenFrom(commit: CommitRecord, write: FileWrite): [SnapshotId, Place][] {
    const db = this.#db
    if (commit.kind === 'merge') return this.#mergedBy(commit, write.order)
    if (commit.kind !== 'revert' && commit.kind !== 'rewind') return []
    const after = (it: CommitRecord | undefined): [SnapshotId, Place][] => {
      const version = it && !it.expired && db.versions.find(it.id)
      return version ? [[version.snapshot, placeAfter(db, it, write.order)]] : []
    }
    const before = (it: CommitRecord | undefined): [SnapshotId, Place][] => {
      const start = it && !it.expired && db.manifests.of(it.id)[0]?.before
      if (!start) return []
      const place = placeAfter(db, it, write.order)
      return [[start, { ...place, sequence: place.sequence - 1 }]]
    }
    const target = db.commits.get(commit.targetId)
    const earlier = this.#writesOf(write.path).filter(({ order }) => order < write.order)
    if (commit.kind === 'rewind') {
      // What another session wrote after the target stays, and comes back where a turn that leaves had replaced it.
      const since = { ...placeBefore(db, write), sequence: db.commits.sequenceOf(target.id) }
      const later = earlier.filter((it) => it.workspaceId === write.workspaceId && !isAt(since, it))
      const isForeign = ({ commitId }: FileWrite): boolean => db.commits.get(commitId).sessionId !== commit.sessionId
      return [...after(target), ...after(db.commits.find(later.findLast(isForeign)?.commitId ?? null))]
    }
    const subject = subjectOf(db, commit)
    const isOnSubject = ({ kind, commitId }: FileWrite): boolean =>
      kind === 'revert' && subjectOf(db, db.commits.get(commitId)).id === subject.id
    const overturned = db.commits.find(earlier.findLast(isOnSubject)?.commitId ?? null)
    const restores = commit.marks[subject.id]?.reverted === false && !jumpsOf(commit).files
    const { baseId, startVersionId } = db.branches.get(commit.branchId)
    return [
      ...before(overturned),
      ...(restores ? after(subject) : before(target)),
      // The revert of a file in a branch's diff goes back to the branch's start.
      ...(Object.keys(commit.marks).length === 0 ? after(db.commits.find(baseId ?? startVersionId)) : []),
    ]
  }

  #mergedBy(merge: CommitOf<'merge'>, order: number): [SnapshotId, Place][] {
    const db = this.#db
    const versions = db.versions.get(merge.id).parents.slice(-merge.merged.length)
    return merge.merged.flatMap(({ branchId }, index) => {
      const version = db.versions.get(versions[index] ?? null)
      // The branch of turns that a rewind set aside goes when they return.
      const source = db.branches.find(branchId)
      const head = db.commits.find(merge.parentIds[index + 1] ?? null)
      const place = source ? placeOn(source, version.head ?? null, order) : head && placeAfter(db, head, order)
      return place ? [[version.snapshot, place] as [SnapshotId, Place]] : []
    })
  }

  /** The file of `older` that is at `path` in `newer`, where git would take it for the same. */
  async #sameFileIn(older: SnapshotId, place: Place, path: string, newer: SnapshotId): Promise<Revision[]> {
    const store = this.#store
    const state = await store.stateAt(older, path)
    if (state?.kind === 'file') return [this.found({ path, blob: state.blob }, place, () => older)]
    const changes = (await store.diff(older, newer)).filter((it) => it.path === path || it.after.kind === 'absent')
    const origin = (await withRenames(store, changes, this.#signal)).find((it) => it.path === path)?.renamedFrom
    return origin === undefined ? [] : this.#sameFileIn(older, place, origin, older)
  }

  /** Bisects a workspace's commits for the one after which the file appeared, and looks there for its earlier name. */
  async #renamedByHand(path: string, start: Place, snapshot: SnapshotId): Promise<Revision[]> {
    const db = this.#db
    const lacks = async (version: { snapshot: SnapshotId }): Promise<boolean> =>
      (await this.#store.stateAt(version.snapshot, path))?.kind === 'absent'
    let newer = snapshot
    for (const { place } of lineageOf(db, start)) {
      const near = (sequence: number, which: 'next' | 'last') =>
        db.fileWrites.versionNear(place.workspaceId, Math.min(sequence, place.sequence), which)
      const firstWrite = this.#writesOf(path).find((it) => it.workspaceId === place.workspaceId)
      let high = near((firstWrite?.sequence ?? Infinity) - 1, 'last')?.sequence ?? 0
      let low = near(0, 'next')
      if (!low || low.sequence > high) continue
      if (!(await lacks(low))) {
        newer = low.snapshot
        continue
      }
      while (low.sequence < high) {
        const middle: number = Math.ceil((low.sequence + high) / 2)
        const version = near(middle - 1, 'next')
        const isWithin = version && version.sequence <= high
        if (isWithin && (await lacks(version))) low = version
        else [high, newer] = [middle - 1, isWithin ? version.snapshot : newer]
      }
      return this.#sameFileIn(low.snapshot, placeAfter(db, db.commits.get(low.commitId), start.order), path, newer)
    }
    return []
  }

  /** Other workspaces' work, which a landing, a pull or a new worktree may have brought. Each of those moves HEAD. */
  #throughGit(path: string, { workspaceId, order, head }: Place, last: FileWrite | undefined): Revision[] {
    const db = this.#db
    if (!head || (last && headAt(db, last.commitId) === head)) return []
    const others = this.#writesOf(path).filter((it) => it.order < order && it.workspaceId !== workspaceId)
    return uniqBy(others.toReversed(), (it) => it.workspaceId)
      .slice(0, mostGuesses)
      .filter(({ commitId }) => headAt(db, db.commits.get(commitId).previousVersionId) !== head)
      .flatMap((write) => this.#after(write))
      .map((revision) => ({ ...revision, isGuess: true }))
  }
}
