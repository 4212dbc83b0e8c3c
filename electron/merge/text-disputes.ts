import { absent, modeOf, type PathState } from '../snapshots/manifest.ts'
import { hunksOf, linesAbove, textOf } from './hunks.ts'
import { readMarkers } from './markers.ts'
import { mergeWithGit, type Sides } from './merge-tree.ts'
import { lastOf, linesOf, type Region, render, type Segment, seenBy, withEdits, wordingsOf } from './regions.ts'
import { addDispute, addWrite, type Dispute, sideAt, type Sketch, stateOn, type Write } from './sketch.ts'

/** A file that git has merged, or has left its markers in. */
interface MergedFile extends Sides {
  readonly merged: PathState
  readonly label: string
  /** The mode that this side gives it. */
  readonly mode: number | null
}

async function fileOf({ store }: Sketch, text: string, mode: number | null): Promise<PathState> {
  return { kind: 'file', blob: await store.writeBlob(Buffer.from(text, 'latin1')), mode: mode ?? 0o644 }
}

async function withWrite(
  sketch: Sketch,
  segments: readonly Segment[],
  before: PathState,
  write: Write,
): Promise<Segment[]> {
  const { store, signal } = sketch
  const lines = linesOf(await textOf(store, write.state))
  const hunks = await hunksOf(store, { before, after: write.state }, { signal, asText: true })
  const edits = hunks.map(({ beforeStart, beforeLines, afterStart, afterLines }) => {
    const [start, from] = [linesAbove(beforeStart, beforeLines), linesAbove(afterStart, afterLines)]
    return { start, end: start + beforeLines, text: lines.slice(from, from + afterLines).join('') }
  })
  return withEdits(segments, edits, { label: write.label, isDisputed: false })
}

/** Adds a side's changes to `earlier`, which it saw as `file.ours`: first those that git merged, then the others. */
async function withSide(
  sketch: Sketch,
  earlier: readonly Segment[],
  file: MergedFile,
  read: ReturnType<typeof readMarkers>,
): Promise<Segment[]> {
  const { label, ours } = file
  const clean = await withWrite(sketch, earlier, ours, { label, state: await fileOf(sketch, read.kept, null) })
  return withEdits(clean, read.conflicts, { label, isDisputed: true })
}

async function markersIn(
  { store }: Sketch,
  { merged, ours, theirs }: MergedFile,
): Promise<ReturnType<typeof readMarkers>> {
  return readMarkers(await textOf(store, merged), await textOf(store, ours), await textOf(store, theirs))
}

/** A side's file has its lines wherever it disputes them, the target's in the other disputes, and all that is agreed. */
async function addTextDispute(
  sketch: Sketch,
  file: MergedFile,
  own: PathState,
  segments: readonly Segment[],
): Promise<void> {
  const { path, base, label, mode } = file
  const taken = await fileOf(sketch, render(segments, lastOf), mode)
  const isOpen = (segment: Segment): segment is Region =>
    typeof segment !== 'string' && wordingsOf(segment, sketch.label).length > 1
  const parties = new Set(segments.filter(isOpen).flatMap(({ theirs }) => [...theirs.keys()]))
  if (parties.size === 0) {
    sketch.disputes.delete(path)
    return addWrite(sketch, path, { label, state: taken })
  }
  // Keeping takes nothing from a branch that has a part in the conflict.
  const keptText = render(segments, (region) =>
    region.isDisputed || !parties.isDisjointFrom(region.theirs) ? region.ours : lastOf(region),
  )
  const kept = own.kind === 'file' ? await fileOf(sketch, keptText, own.mode) : own
  const theirs = []
  for (const party of new Set(sketch.merged.map((incoming) => incoming.label).filter((each) => parties.has(each)))) {
    const state = parties.size === 1 ? taken : await fileOf(sketch, render(segments, seenBy(party)), mode)
    theirs.push(sideAt(path, { label: party, state }))
  }
  const sides = [sideAt(path, { label: sketch.label, state: kept }), ...theirs] as const
  addDispute(sketch, { kind: 'content', paths: [path], base, sides, text: { segments, taken } })
}

/** False where git marked no lines. `writes` lead from the target's own file to the one that git took for ours. */
export async function disputeLines(
  sketch: Sketch,
  file: MergedFile,
  own: PathState,
  writes: readonly Write[],
): Promise<boolean> {
  const read = await markersIn(sketch, file)
  if (file.merged.kind !== 'file' || read.conflicts.length === 0) return false
  let segments: Segment[] = [await textOf(sketch.store, writes.length > 0 ? own : file.ours)]
  for (const [index, { label, state }] of writes.entries()) {
    const write = { label, state: index === writes.length - 1 ? file.ours : state }
    segments = await withWrite(sketch, segments, writes[index - 1]?.state ?? own, write)
  }
  await addTextDispute(sketch, file, own, await withSide(sketch, segments, file, read))
  return true
}

/** Adds one more side to lines that are in dispute. False where that side has no text to merge. */
export async function widenLines(
  sketch: Sketch,
  { text, sides }: Dispute,
  real: Sides,
  label: string,
): Promise<boolean> {
  const { path, base, theirs } = real
  if (!text || theirs.kind !== 'file') return false
  const ours = await fileOf(sketch, render(text.segments, seenBy(label)), modeOf(base) ?? theirs.mode)
  const { merged, unmerged } = await mergeWithGit(sketch.store, [{ ...real, ours }], sketch.signal)
  const mode = theirs.mode === modeOf(base) ? modeOf(text.taken) : theirs.mode
  const file = { ...real, ours, merged: merged.get(path) ?? absent, label, mode }
  const read = await markersIn(sketch, file)
  if (unmerged.has(path) && read.conflicts.length === 0) return false
  await addTextDispute(sketch, file, stateOn(sides[0], path), await withSide(sketch, text.segments, file, read))
  return true
}
