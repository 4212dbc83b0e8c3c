import { changesBetween, Folder, inverse, isIgnored, type Changes, type Files } from './folder.ts'

/** A turn or a merge: what the chat shows, and a revert takes back. */
export interface Work {
  readonly id: string
  /** A turn writes the file of this name. */
  readonly name: string
  readonly changes: Changes
  /** The branches that a merge brought. A turn has none. */
  readonly sources: readonly Branch[]
  /** Those that the merges on its source's line had brought by then. */
  readonly indirect?: readonly Branch[]
  /** What a fork from here starts with. */
  readonly end: { readonly folder: Folder; readonly marks: Marks }
}

/** Latest last. `next` is what the next revert or restore writes: the inverse of what the last one wrote. */
type Marks = ReadonlyMap<Work, { readonly reverted: boolean; readonly next: Changes; readonly byMerge: boolean }>

export interface Branch {
  readonly id: string
  readonly name: string
  readonly sessionId: string
  readonly kind: 'main' | 'sub-agent' | 'fork' | 'rewound'
  readonly parent: Branch | null
  /** Sessions in the project's checkout share one. */
  readonly folder: Folder
  /** As last seen. */
  headId: string | null
  line: readonly Work[]
  marks: Marks
  /** Null where it may be any that is true, as after the undo of a merge of a branch that was closed before. */
  standing: 'open' | 'merged' | 'discarded' | null
  /** Its files when Pleach last recorded them, which a branch that is set aside gets. */
  recorded: Folder
  /** The files that a rewind or an undone merge took out, with the branch whose merge must bring them back. */
  readonly owed: Map<string, { readonly by: Branch; readonly write: symbol }>
}

export type Place = Pick<Branch, 'line' | 'marks'>

export function inForce(branch: Place): Work[] {
  return branch.line.filter((work) => !isReverted(branch, work))
}

export function isReverted({ marks }: { readonly marks: Marks }, work: Work): boolean {
  return marks.get(work)?.reverted ?? false
}

export function nextChanges(branch: Branch, work: Work): Changes {
  return branch.marks.get(work)?.next ?? inverse(work.changes)
}

export function addWork(branch: Branch, work: Omit<Work, 'end'>): Work {
  const added = { ...work, end: { folder: branch.folder.copy(), marks: branch.marks } }
  branch.line = [...branch.line, added]
  return added
}

export function setMark(branch: Branch, work: Work, reverted: boolean, written: Changes, byMerge = false): void {
  const others = [...branch.marks].filter(([each]) => each !== work)
  branch.marks = new Map(others).set(work, { reverted, next: inverse(written), byMerge })
}

/**
 * Puts a branch on another line. The work that stays keeps its marks, and the work that joins has those of `to`.
 */
export function moveTo(branch: Branch, to: Place): void {
  branch.marks = new Map([
    ...[...branch.marks].filter(([work]) => to.line.includes(work)),
    ...[...to.marks].filter(([work]) => !branch.line.includes(work)),
  ])
  branch.line = to.line
}

/** The files of which a jump has left it open what two branches share. */
export interface Doubts {
  /** Those that a rewind or an undone merge has written. */
  readonly unsettled: Set<string>
  /** Those that the user wrote before a rewind. Where one side has deleted such a file, a merge may do nothing. */
  readonly undated: Set<string>
  /** Those that a restore found there already. They are the user's as much as the turn's, so a jump may leave them. */
  readonly found: Set<string>
}

/**
 * Brings the files that `source` alone has written since the two parted. Where both have, or where that is in doubt,
 * either side's text will do, and `seen` tells which.
 */
export function mergeFiles(into: Branch, source: Branch, { unsettled, undated }: Doubts, seen: Files): void {
  const [ours, theirs] = [into.folder, source.folder]
  for (const [path, [, text]] of changesBetween(ours.files, theirs.files)) {
    const [ourWrites, theirWrites] = [ours.writesOf(path), theirs.writesOf(path)]
    if (isIgnored(path) || theirWrites.size === 0) continue
    const owed = into.owed.get(path)
    const isOwed = owed?.by === source && owed.write === [...ourWrites].at(-1) && !ours.files.has(path)
    const isOpen =
      unsettled.has(path) ||
      (undated.has(path) && (seen.has(path) || !ours.files.has(path))) ||
      !(ourWrites.isSubsetOf(theirWrites) || theirWrites.isSubsetOf(ourWrites))
    const takes =
      isOwed || ourWrites.size === 0 || (isOpen ? seen.get(path) === text : ourWrites.size < theirWrites.size)
    if (takes && text === undefined) ours.files.delete(path)
    else if (takes) ours.files.set(path, text!)
  }
  for (const [path, writes] of theirs.writes)
    if (!isIgnored(path)) ours.writes.set(path, ours.writesOf(path).union(writes))
}
