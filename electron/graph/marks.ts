import { memoize } from 'es-toolkit'
import type { BranchRecord } from '../db/branches.ts'
import type { CommitRecord, Mark } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import { linkOf, linksTo, type Link } from './lines.ts'

/** How the commits stand, as seen from one head. Only its own line counts, so branches never share a mark by accident. */
export class View {
  readonly marks = new Map<string, Mark>()
  readonly line: readonly Link[]
  readonly #db: Db
  #held: ReadonlySet<string> | undefined

  constructor(db: Db, headId: string | null) {
    this.#db = db
    this.line = linksTo(db, headId)
    for (const link of this.line) for (const [id, mark] of Object.entries(link.marks)) this.marks.set(id, mark)
  }

  markOf(id: string): Mark {
    return this.marks.get(id) ?? { reverted: false, byId: null }
  }

  isReverted(id: string): boolean {
    return this.markOf(id).reverted
  }

  get revertedIds(): string[] {
    return [...this.marks.keys()].filter((id) => this.isReverted(id))
  }

  /** The line, and all whose `what` the merges in force have brought to it. */
  reach(what: 'files' | 'context'): Set<string> {
    const reached = new Set(this.line.map(({ id }) => id))
    for (const id of reached) {
      const { parentIds, brings } = linkOf(this.#db, id)
      const isFollowed = (brings === 'both' || brings === what) && !this.isReverted(id)
      for (const parentId of isFollowed ? parentIds : parentIds.slice(0, 1)) reached.add(parentId)
    }
    return reached
  }

  /** The commits whose files are here, or were until a revert. */
  get held(): ReadonlySet<string> {
    return (this.#held ??= this.reach('files'))
  }

  /** Whether the commit can be reverted or restored from here. */
  holds(commit: CommitRecord): boolean {
    if (commit.kind !== 'revert' && commit.kind !== 'rewind') return this.held.has(commit.id)
    // An undone rewind, and a revert that a rewind left in force, are off the line and known by their marks.
    if (this.marks.has(commit.id)) return true
    return commit.jumps.conversation ? this.line.some(({ id }) => id === commit.id) : this.held.has(commit.id)
  }
}

/** The branch that has a branch's work now: itself, or the one that it was merged into. */
export function owningBranch(db: Db, branchId: string): BranchRecord {
  const chain = new Set([branchId])
  for (const id of chain) chain.add(db.branches.get(id).mergedInto ?? id)
  return db.branches.get([...chain].at(-1) ?? branchId)
}

/**
 * A session's file ancestry as `sides` see it. A merge that one has reverted keeps only its first parent, so that
 * it can be made again, and so that its revert deletes nothing on the branch that it came from.
 */
export function ancestryFor(
  db: Db,
  sides: readonly [BranchRecord, ...BranchRecord[]],
  ...more: Version[]
): Map<string, Version> {
  const reverted = new Set(sides.flatMap(({ headId }) => new View(db, headId).revertedIds))
  const cut = (version: Version): Version =>
    reverted.has(version.id) ? { ...version, parents: version.parents.slice(0, 1) } : version
  return new Map([...db.versions.of(sides[0].sessionId), ...more].map((version) => [version.id, cut(version)]))
}

/** Looks at each branch once, for as long as the answer is kept. */
export function viewsOf(db: Db): (branchId: string) => View {
  return memoize((branchId: string) => new View(db, owningBranch(db, branchId).headId))
}
