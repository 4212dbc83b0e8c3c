import { type PathChange, type PathState, sameState } from '../snapshots/manifest.ts'
import { compare } from '../snapshots/store/compare.ts'
import { asFolder, asLeaf, exists, type Incoming, type Sketch } from './sketch.ts'
import { disputeWhole, mergeFiles, widenDispute } from './merge-files.ts'
import type { Sides } from './merge-tree.ts'

function mergeFolder(sketch: Sketch, { path, before, after }: PathChange, present: PathState): void {
  const [base, theirs] = [asFolder(before), asFolder(after)]
  const ours = sketch.folders.get(path) ?? asFolder(present)
  if (sameState(base, theirs) || sameState(ours, theirs)) return
  if (sameState(ours, base) || !exists(theirs)) sketch.folders.set(path, theirs)
  else if (exists(base) && exists(ours))
    sketch.skipped.set(path, "Both sides changed this folder's mode, so it was left.")
}

function isContested({ base, ours, theirs }: Sides): boolean {
  // A file that both sides deleted may be one that they renamed differently.
  return !sameState(ours, base) && !(exists(ours) && sameState(ours, theirs))
}

function isAddedOrDeleted(base: PathState, side: PathState): boolean {
  return exists(base) !== exists(side)
}

/** The files that only our side has added or deleted since the base. */
export async function ourEndsOfRenames(sketch: Sketch, { base: snapshot, changes }: Incoming): Promise<Sides[]> {
  const differences = await compare(sketch.store, snapshot, sketch.now)
  const unignored = differences.filter(({ before, after }) => !before?.ignored && !after?.ignored)
  const paths = new Set([...unignored.map(({ path }) => path), ...sketch.leaves.keys()])
  const ends = []
  for (const path of paths.difference(new Set(changes.map((change) => change.path))).difference(sketch.disputes)) {
    const was = await sketch.store.stateAt(snapshot, path)
    const is = sketch.leaves.get(path) ?? (await sketch.store.stateAt(sketch.now, path))
    if (!was || !is || !isAddedOrDeleted(asLeaf(was), asLeaf(is))) continue
    ends.push({ path, base: asLeaf(was), ours: asLeaf(is), theirs: asLeaf(was) })
  }
  return ends
}

/** Merges one side's changes into the sketch. Git runs only if both sides changed some file. */
export async function mergeInto(sketch: Sketch, incoming: Incoming): Promise<void> {
  sketch.merged.push(incoming)
  const files: Sides[] = []
  for (const change of incoming.changes) {
    sketch.signal?.throwIfAborted()
    const { path } = change
    const present = await sketch.store.stateAt(sketch.now, path)
    if (!present) {
      sketch.skipped.set(path, 'What is there now is not backed up, so it was left.')
      continue
    }
    mergeFolder(sketch, change, present)
    const [base, theirs] = [asLeaf(change.before), asLeaf(change.after)]
    if (sameState(base, theirs)) continue
    const ours = sketch.leaves.get(path) ?? asLeaf(present)
    const sides = { path, base, ours, theirs }
    const earlier = sketch.disputes.get(path)
    if (earlier) await widenDispute(sketch, earlier, sides, incoming.base)
    else if (isContested(sides) && exists(ours) && exists(theirs) && ours.kind !== theirs.kind) {
      await disputeWhole(sketch, 'type', [sides])
    } else files.push(sides)
  }

  const mayFollowRenames = files.some(
    (file) => isContested(file) && exists(file.base) && !(exists(file.ours) && exists(file.theirs)),
  )
  const needsGit = (file: Sides): boolean =>
    isContested(file) || (mayFollowRenames && isAddedOrDeleted(file.base, file.theirs))
  const forGit = [...files.filter(needsGit), ...(mayFollowRenames ? await ourEndsOfRenames(sketch, incoming) : [])]
  for (const file of files) {
    if (!needsGit(file) && !sameState(file.ours, file.theirs)) sketch.addWrite(file.path, file.theirs)
  }
  if (forGit.length > 0) await mergeFiles(sketch, forGit)
}
