import { extent } from '../../shared/hunk-lines.ts'
import { modeOf, type PathState } from '../snapshots/manifest.ts'
import { hunksOf } from './hunks.ts'
import { type Marked, readMarkers } from './markers.ts'
import { mergeTexts } from './merge-text.ts'
import type { Sides } from './merge-tree.ts'
import { lastOf, linesOf, type Region, render, type Segment, seenBy, withEdits, wordingsOf } from './regions.ts'
import { type Dispute, type History, sideAt, type Sketch, stateOn } from './sketch.ts'
import { sharedUtf16, type Utf16 } from './utf16.ts'

/** What git made of one side's changes to a file, and the mode that this side gives it. */
type MergedFile = Marked & Pick<Sides, 'path' | 'base'> & { readonly mode: number | null; readonly utf16?: Utf16 }

/** Adds the undisputed edits with which `label` gets from the text as it sees it to `text`. */
async function withText(sketch: Sketch, segments: Segment[], label: string, text: string): Promise<Segment[]> {
  const [before, after] = [await sketch.fileOf(render(segments, seenBy(label))), await sketch.fileOf(text)]
  const lines = linesOf(text)
  const edits = (await hunksOf(sketch.store, [before.blob, after.blob], sketch.signal, ['--text'])).map((hunk) => {
    const [start, end] = extent(hunk, 'before')
    return { start, end, text: lines.slice(...extent(hunk, 'after')).join('') }
  })
  return withEdits(segments, edits, { label, isDisputed: false })
}

/** A side's file has its lines wherever it disputes them, the target's in the other disputes, and all that is agreed. */
async function addSide(sketch: Sketch, own: PathState, earlier: Segment[], file: MergedFile): Promise<void> {
  const { path, base, mode, utf16 } = file
  const label = sketch.theirLabel
  const clean = await withText(sketch, earlier, label, file.kept)
  const segments = withEdits(clean, file.conflicts, { label, isDisputed: true })
  const taken = await sketch.fileOf(render(segments, lastOf), mode, utf16)
  const isOpen = (segment: Segment): segment is Region => wordingsOf(segment, sketch.label).length > 1
  const parties = new Set(segments.filter(isOpen).flatMap(({ theirs }) => [...theirs.keys()]))
  if (parties.size === 0) {
    sketch.disputes.delete(path)
    return sketch.addWrite(path, taken)
  }
  // Keeping takes nothing from a branch that has a part in the conflict.
  const keptText = render(segments, (region) =>
    region.isDisputed || !parties.isDisjointFrom(region.theirs) ? region.ours : lastOf(region),
  )
  const kept = own.kind === 'file' ? await sketch.fileOf(keptText, own.mode, utf16) : own
  const theirs = []
  for (const party of new Set(sketch.merged.map((incoming) => incoming.label).filter((each) => parties.has(each)))) {
    const state = parties.size === 1 ? taken : await sketch.fileOf(render(segments, seenBy(party)), mode, utf16)
    theirs.push(sideAt(path, party, state))
  }
  const sides = [sideAt(path, sketch.label, kept), ...theirs] as const
  sketch.addDispute({ kind: 'content', paths: [path], base, sides, text: { segments, taken, utf16 } })
}

/** False where git marked no lines in `merged`. */
export async function disputeLines(
  sketch: Sketch,
  file: Sides & History,
  merged: PathState,
  utf16?: Utf16,
): Promise<boolean> {
  const read = (state: PathState): Promise<string> => sketch.textOf(state, utf16)
  const marked = readMarkers(await read(merged), await read(file.ours), await read(file.theirs))
  if (merged.kind !== 'file' || marked.conflicts.length === 0) return false
  const writes = file.writes.filter(({ state }) => state.kind !== 'absent')
  let segments: Segment[] = [await read(writes.length > 0 ? file.own : file.ours)]
  for (const write of writes) {
    segments = await withText(
      sketch,
      segments,
      write.label,
      await read(write === writes.at(-1) ? file.ours : write.state),
    )
  }
  await addSide(sketch, file.own, segments, { ...file, ...marked, mode: modeOf(file.theirs), utf16 })
  return true
}

/** Adds one more side to lines that are in dispute. False where that side has no text to merge. */
export async function widenLines(sketch: Sketch, earlier: Dispute, real: Sides): Promise<boolean> {
  const { path, base, theirs } = real
  const { text, sides } = earlier
  if (!text || theirs.kind !== 'file') return false
  const { utf16 } = text
  if (utf16 && !(await sharedUtf16(sketch.store, [text.taken, theirs]))) return false
  const seen = render(text.segments, seenBy(sketch.theirLabel))
  const theirText = await sketch.textOf(theirs, utf16)
  const merged = await mergeTexts(sketch, [await sketch.textOf(base, utf16), seen, theirText])
  const marked = readMarkers(merged.text, seen, theirText)
  if (!merged.isClean && marked.conflicts.length === 0) return false
  const mode = theirs.mode === modeOf(base) ? modeOf(text.taken) : theirs.mode
  await addSide(sketch, stateOn(sides[0], path), text.segments, { path, base, ...marked, mode, utf16 })
  return true
}
