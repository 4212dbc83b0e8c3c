import { type PathChange, type PathState, sameState, type SnapshotId } from '../snapshots/manifest.ts'
import { compare } from '../snapshots/store/compare.ts'
import { asFolder, asLeaf, dispute, type Draft, exists } from './draft.ts'
import { mergeFiles, widenDispute } from './merge-files.ts'
import type { Sides } from './merge-tree.ts'

export interface Incoming {
  /** Each leads from the merge's base to the other side. */
  readonly changes: readonly PathChange[]
  /** The base of every other path, in which to look for files that were renamed since. */
  readonly base: SnapshotId
  readonly label: string
}

function mergeFolder(draft: Draft, { path, before, after }: PathChange, present: PathState): void {
  const [base, theirs] = [asFolder(before), asFolder(after)]
  const ours = draft.folders.get(path) ?? asFolder(present)
  if (sameState(base, theirs) || sameState(ours, theirs)) return
  if (sameState(ours, base) || !exists(theirs)) draft.folders.set(path, theirs)
  else if (exists(base) && exists(ours))
    draft.skipped.set(path, "Both sides changed this folder's mode, so it was left.")
}

function isContested({ base, ours, theirs }: Sides): boolean {
  // A file that both sides deleted may be one that they renamed differently.
  return !sameState(ours, base) && !(exists(ours) && sameState(ours, theirs))
}

function isAddedOrDeleted(base: PathState, side: PathState): boolean {
  return exists(base) !== exists(side)
}

/** The files that only our side has added or deleted since the base. */
async function ourEndsOfRenames(draft: Draft, { base: snapshot, changes }: Incoming): Promise<Sides[]> {
  const differences = await compare(draft.store, snapshot, draft.now)
  const unignored = differences.filter(({ before, after }) => !before?.ignored && !after?.ignored)
  const paths = new Set([...unignored.map(({ path }) => path), ...draft.leaves.keys()])
  const ends = []
  for (const path of paths.difference(new Set(changes.map((change) => change.path))).difference(draft.disputes)) {
    const was = await draft.store.stateAt(snapshot, path)
    const is = draft.leaves.get(path) ?? (await draft.store.stateAt(draft.now, path))
    if (!was || !is || !isAddedOrDeleted(asLeaf(was), asLeaf(is))) continue
    ends.push({ path, base: asLeaf(was), ours: asLeaf(is), theirs: asLeaf(was) })
  }
  return ends
}

/** Merges one side's changes into the draft. Git runs only if both sides changed some file. */
export async function mergeInto(draft: Draft, incoming: Incoming): Promise<void> {
  const { label } = incoming
  const files: Sides[] = []
  for (const change of incoming.changes) {
    const { path } = change
    const present = await draft.store.stateAt(draft.now, path)
    if (!present) {
      draft.skipped.set(path, 'What is there now is not backed up, so it was left.')
      continue
    }
    mergeFolder(draft, change, present)
    const [base, theirs] = [asLeaf(change.before), asLeaf(change.after)]
    if (sameState(base, theirs)) continue
    const ours = draft.leaves.get(path) ?? asLeaf(present)
    const sides = { path, base, ours, theirs }
    const earlier = draft.disputes.get(path)
    if (earlier) await widenDispute(draft, earlier, sides, label)
    else if (isContested(sides) && exists(ours) && exists(theirs) && ours.kind !== theirs.kind) {
      dispute(draft, path, { kind: 'type', label, base, keep: ours, take: theirs, segments: null })
    } else files.push(sides)
  }

  const mayFollowRenames = files.some(
    (file) => isContested(file) && exists(file.base) && !(exists(file.ours) && exists(file.theirs)),
  )
  const needsGit = (file: Sides): boolean =>
    isContested(file) || (mayFollowRenames && isAddedOrDeleted(file.base, file.theirs))
  const forGit = [...files.filter(needsGit), ...(mayFollowRenames ? await ourEndsOfRenames(draft, incoming) : [])]
  for (const file of files) if (!needsGit(file)) draft.leaves.set(file.path, file.theirs)
  if (forGit.length > 0) await mergeFiles(draft, forGit, label)
}
