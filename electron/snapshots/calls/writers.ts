import { snapshotTaking } from '../apply.ts'
import { sameState, type SnapshotId, type Transition } from '../manifest.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { ancestorsOf, nameOf } from '../paths.ts'
import type { Store } from '../store.ts'
import { compare, type Difference, entryAt, stateOf } from '../store/compare.ts'

/** What is known of who wrote while a call ran. */
export interface Evidence {
  /** What it was seen to write or said that it writes, the ends of its renames, and what others wrote as well. */
  readonly paths: readonly string[]
  readonly trees: readonly string[]
  readonly shared: readonly string[]
  /** `others` where a monitor saw every write, `unsure` where none did, and `own` where nobody else was writing. */
  readonly rest: Writer
}

type Writer = 'own' | 'unsure' | 'others'

export interface Attribution {
  /** The call's end, had nobody else written meanwhile. */
  readonly after: SnapshotId
  /** The call's changes that may be the user's. */
  readonly unsure: ReadonlySet<string>
  /** Whether the call may have changed something at or under a path, captured or not. */
  concerns(this: void, path: string): boolean
}

export const nothingWritten: Omit<Evidence, 'rest'> = { paths: [], trees: [], shared: [] }

/** Elsewhere, a tool may spell a name otherwise than the disk does. */
const keyOf = (path: string): string => (process.platform === 'linux' ? path : path.normalize().toLowerCase())

/** Whether each file that the call changed is among its `paths`, as the disk spells it, or is a hard link to one of those. */
export function namesAll({ trees, rest }: Evidence): boolean {
  return process.platform === 'linux' && rest === 'others' && trees.length === 0
}

/** A folder that a change of ignore rules or of the budget brings into sight, or takes out of it, has not changed. */
function isChange({ before, after }: Difference): boolean {
  const [was, is] = [stateOf(before), stateOf(after)]
  return was !== null && (is ? !sameState(was, is) : was.kind !== 'folder')
}

/** Tells what a renamed folder carried along from what somebody else put in it, before the rename or after. */
function renameJudge(
  changes: readonly Difference[],
  { paths, trees }: Evidence,
): (change: Difference) => Writer | null {
  const ends = new Set(trees)
  const endAbove = (path: string): string | undefined => ancestorsOf(path).findLast((folder) => ends.has(folder))
  const contentOf = (path: string, entry: Difference['before']): string =>
    `${nameOf(path)}/${entry?.kind === 'folder' ? '' : entry?.id}`
  const left = changes.filter(({ path, before }) => before && endAbove(path))
  const leftContents = new Set(left.map(({ path, before }) => contentOf(path, before)))
  const leftNames = new Set(left.map(({ path }) => nameOf(path)))
  const writtenNames = new Set([...paths, ...trees].filter(endAbove).map(nameOf))
  const isCarried = ({ path, after }: Difference): boolean => !!after && leftContents.has(contentOf(path, after))
  const destinations = new Set(changes.filter(isCarried).map(({ path }) => endAbove(path)))
  const hasSource = changes.some(({ path, before }) => before?.kind === 'folder' && ends.has(path)) || left.length > 0
  return (change) => {
    const [end, name] = [endAbove(change.path), nameOf(change.path)]
    if (end === undefined) return null
    // Without a source here, the folder was made by the call or came from outside.
    if (!change.after || !hasSource || isCarried(change) || writtenNames.has(name)) return 'own'
    return destinations.has(end) && !leftNames.has(name) ? 'others' : 'unsure'
  }
}

/** Tells the writer of a file with several names, of which the call was seen to open another or none. */
async function linkJudge(
  store: Store,
  call: Transition,
  changes: readonly Difference[],
  { paths, shared }: Evidence,
): Promise<(change: Difference) => Writer | null> {
  const writers = new Map<number, Writer>()
  const hasLinks = changes.some(({ before, after }) => before?.sharedInode ?? after?.sharedInode)
  for (const [writer, names] of hasLinks ? Object.entries({ own: paths, unsure: shared }) : []) {
    for (const path of names) {
      const inode = (await entryAt(store, call.after, path))?.sharedInode
      if (inode) writers.set(inode, writer as Writer)
    }
  }
  return ({ before, after }) => {
    if (!before || !after || paths.length === 0) return null
    // The name that was written may be gone, or where no snapshot reaches.
    return writers.get(after.sharedInode ?? 0) ?? (before.sharedInode ? 'unsure' : null)
  }
}

/** Parts the changes between two snapshots into the call's and others', which then read as hand edits made after it. */
export async function attribute(store: Store, call: Transition, evidence: Evidence): Promise<Attribution> {
  const { paths, trees, shared, rest } = evidence
  const differences = await compare(store, call.before, call.after)
  const changes = differences.filter(isChange)
  const [named, contested] = [new Set([...paths, ...trees].map(keyOf)), new Set(shared)]
  const byRename = renameJudge(trees.length > 0 ? changes : [], evidence)
  const byLink = await linkJudge(store, call, changes, evidence)

  const writers = new Map<string, Writer>()
  const holding = new Set<string>()
  for (const change of changes.toReversed()) {
    if (shouldMakeWay()) await makeWay()
    const { path, before, after } = change
    // A folder that appears around the call's files comes and goes with them.
    const isNamed = named.has(keyOf(path)) || (holding.has(path) && before?.kind !== 'folder')
    const writer = contested.has(path) ? 'unsure' : isNamed ? 'own' : (byRename(change) ?? byLink(change) ?? rest)
    writers.set(path, writer)
    if (writer !== 'others' && after) for (const folder of ancestorsOf(path)) holding.add(folder)
  }
  const by = (wanted: Writer): string[] => [...writers.keys()].filter((path) => writers.get(path) === wanted)

  const above = new Set([...paths, ...trees].flatMap(ancestorsOf))
  const ends = new Set(trees)
  const crossed = new Set(differences.filter((it) => !isChange(it)).map(({ path }) => path))
  return {
    after: await snapshotTaking(store, call.after, call.before, by('others')),
    unsure: new Set(by('unsure')),
    concerns: (path) =>
      rest !== 'others' ||
      (writers.get(path) ?? 'others') !== 'others' ||
      named.has(keyOf(path)) ||
      above.has(path) ||
      (crossed.has(path) && named.size > 0) ||
      ancestorsOf(path).some((folder) => ends.has(folder)),
  }
}
