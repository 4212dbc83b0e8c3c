import { isDeepStrictEqual } from 'node:util'
import { uniqBy } from 'es-toolkit'
import type { FileChange } from '../../shared/files.ts'
import type { Clash } from '../../shared/sessions.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { nameOf } from '../snapshots/paths.ts'
import type { Background } from '../system/background.ts'
import type { Events } from '../system/events.ts'
import { Locks } from '../system/locks.ts'
import { present } from '../system/present.ts'
import type { BranchFiles } from './branch-files.ts'
import { type Party, partyOf, planBranchMerge } from './branch-merge.ts'
import { toFileChanges } from './manifests.ts'
import { standingOf } from './standing.ts'

const quietMs = 1500

interface ForecastNeeds {
  readonly db: Db
  readonly files: BranchFiles
  readonly events: Events
  readonly background: Background
  /** Aborts when the host leaves. */
  readonly leaving: AbortSignal
  /** Hears of each round, which follows any change to a session's files. */
  onRound(sessionId: string): void
}

export function isOpen(branch: BranchRecord): boolean {
  return (branch.kind === 'sub-agent' || branch.kind === 'fork') && standingOf(branch) === 'open'
}

/** Whether two branches share a path, or a file's name where one of them may have renamed a folder. */
function mayMeet(one: readonly FileChange[], other: readonly FileChange[]): boolean {
  const mayRename = [...one, ...other].some(({ change }) => change === 'deleted')
  const keyOf = ({ path }: FileChange): string => (mayRename ? nameOf(path) : path)
  return !new Set(one.map(keyOf)).isDisjointFrom(new Set(other.map(keyOf)))
}

/** Trial merges, which say ahead which branches would conflict. */
export class Forecasts {
  readonly #needs: ForecastNeeds
  readonly #clashes = new Map<string, Clash[]>()
  readonly #due = new Set<string>()
  readonly #rounds = new Locks()

  constructor(needs: ForecastNeeds) {
    this.#needs = needs
  }

  of(sessionId: string): Clash[] {
    return this.#clashes.get(sessionId) ?? []
  }

  /** Schedules a round for a session, at most one every so often however busy its agents are. */
  renewSoon(sessionId: string): void {
    const { background, leaving } = this.#needs
    if (this.#due.has(sessionId)) return
    this.#due.add(sessionId)
    const round = (): Promise<void> => this.#rounds.run(sessionId, () => this.#renew(sessionId))
    setTimeout(() => leaving.aborted || background('Forecasting conflicts', round()), quietMs).unref()
  }

  /** A merge settles its conflicts at once. Those with other branches pass to the one that took the work. */
  follow(commit: CommitRecord): void {
    const { sessionId } = commit
    this.renewSoon(sessionId)
    if (commit.kind !== 'merge' || commit.only === 'context') return
    const holderOf = (id: string): string => (commit.merged.some((it) => it.branchId === id) ? commit.branchId : id)
    const left = this.of(sessionId)
      .map((clash) => ({ ...clash, branchId: holderOf(clash.branchId), otherBranchId: holderOf(clash.otherBranchId) }))
      .filter(({ branchId, otherBranchId }) => branchId !== otherBranchId)
    this.#publish(
      sessionId,
      uniqBy(left, ({ branchId, otherBranchId }) => [branchId, otherBranchId].toSorted().join()),
    )
  }

  async #renew(sessionId: string): Promise<void> {
    const { db, leaving } = this.#needs
    this.#due.delete(sessionId)
    const ids = db.branches.of(sessionId).map(({ id }) => id)
    const isMoot = (): boolean => leaving.aborted || ids.some((id) => !db.branches.find(id))
    const clashes = await this.#findClashes(sessionId).catch((error: unknown) => {
      if (!isMoot()) throw error
    })
    if (clashes) this.#publish(sessionId, clashes)
    this.#needs.onRound(sessionId)
  }

  #publish(sessionId: string, clashes: Clash[]): void {
    const { db, events, leaving } = this.#needs
    const session = !leaving.aborted && db.sessions.find(sessionId)
    if (!session || isDeepStrictEqual(clashes, this.of(sessionId))) return
    this.#clashes.set(sessionId, clashes)
    events.emit('forecast.changed', session.projectId, { sessionId, clashes })
  }

  async #findClashes(sessionId: string): Promise<Clash[]> {
    const { db, files, leaving: signal } = this.#needs
    const open = db.branches.of(sessionId).filter(isOpen)
    const sides = new Map<string, Party>()
    for (const id of new Set(open.flatMap((branch) => present(branch.id, branch.parentBranchId)))) {
      signal.throwIfAborted()
      sides.set(id, await partyOf(db, db.branches.get(id), await files.present(id)))
    }

    const clashes: Clash[] = []
    const earlier = new Map<BranchRecord, FileChange[]>()
    for (const branch of open) {
      const own = sides.get(branch.id)
      if (!own || !branch.parentBranchId) continue
      const store = await files.store(branch)
      const changed = toFileChanges(await files.changesUpTo(branch, own.version.snapshot))
      if (!isDeepStrictEqual(changed, branch.files)) db.branches.update(branch.id, { files: changed })
      if (changed.length === 0) continue
      // Attempts at one task are rivals that will never both be merged.
      const siblings = [...earlier.keys()]
        .filter(({ parentBranchId }) => parentBranchId === branch.parentBranchId)
        .filter(({ groupId }) => !groupId || groupId !== branch.groupId)
        .filter((other) => mayMeet(earlier.get(other) ?? [], changed))
      earlier.set(branch, changed)
      for (const other of present(
        ...[branch.parentBranchId, ...siblings.map(({ id }) => id)].map((id) => sides.get(id)),
      )) {
        const { conflicts } = await planBranchMerge(db, store, [other, own], signal)
        if (conflicts.length > 0)
          clashes.push({
            branchId: branch.id,
            otherBranchId: other.branch.id,
            paths: conflicts.map(({ path }) => path),
          })
      }
    }
    return clashes
  }
}
