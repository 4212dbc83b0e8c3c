import { absent, blobOf, modeOf, type PathState, sameState } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { type Dispute, dispute, type Draft, exists } from './draft.ts'
import { mergeWithGit, type Sides } from './merge-tree.ts'
import { parseRegions, regionsOf, render, type Segment, withoutStandIns, withStandIns } from './regions.ts'

const executable = 0o111

async function textOf(store: Store, state: PathState): Promise<string> {
  return state.kind === 'file' ? (await store.readBlob(state.blob)).toString('latin1') : ''
}

async function segmentsOf(store: Store, merged: PathState, { ours, theirs }: Sides): Promise<Segment[] | null> {
  return parseRegions(await textOf(store, merged), await textOf(store, ours), await textOf(store, theirs))
}

/** Null when both sides changed the mode, each in its own way. */
function mergedMode({ base, ours, theirs }: Sides, fromGit: number): number | null {
  const [was, our, their] = [modeOf(base), modeOf(ours), modeOf(theirs)]
  if (our !== null && their !== null) return our === was || our === their ? their : their === was ? our : null
  // Only git knows where a renamed file came from, and so whether the other side made it executable.
  const mode = our ?? their ?? fromGit
  if ((mode & 0o100) === (fromGit & 0o100)) return mode
  return fromGit & 0o100 ? mode | ((mode & 0o444) >> 2) : mode & ~executable
}

function withMode(state: PathState, mode: number | null): PathState {
  return state.kind === 'file' && mode !== null ? { ...state, mode } : state
}

/** `take` changes only the lines that the other side changed, so the rest of the present file stays. */
async function takenFrom(store: Store, segments: readonly Segment[], mode: number | null): Promise<PathState> {
  const blob = await store.writeBlob(render(segments, ({ theirs }) => theirs.at(-1) ?? ''))
  return { kind: 'file', blob, mode: mode ?? 0o644 }
}

async function disputeOf(store: Store, real: Sides, staged: Sides, merged: PathState): Promise<Omit<Dispute, 'label'>> {
  if (!exists(staged.ours) || !exists(staged.theirs)) {
    const kind = exists(real.base) ? 'delete' : 'rename'
    return { kind, base: staged.base, keep: real.ours, take: real.theirs, segments: null }
  }
  const mode = mergedMode(real, modeOf(merged) ?? 0o644)
  const keep = exists(real.ours) ? real.ours : withMode(staged.ours, mode)
  const take = withMode(exists(real.theirs) ? real.theirs : staged.theirs, mode)
  const segments = await segmentsOf(store, merged, staged)
  const sides = { base: exists(real.base) ? real.base : staged.base, keep, segments }
  if (segments) return { ...sides, kind: 'content', take: await takenFrom(store, segments, modeOf(take)) }
  if (keep.kind !== take.kind) return { ...sides, kind: 'type', take }
  if (blobOf(keep) === blobOf(take)) return { ...sides, kind: 'mode', take }
  return { ...sides, kind: keep.kind === 'link' ? 'content' : 'binary', take }
}

/** A change to the bits of a mode that git does not see, on a file that the other side deleted or renamed. */
function hidesModeChange({ base, ours, theirs }: Sides): boolean {
  if (base.kind !== 'file' || exists(ours) === exists(theirs)) return false
  const mode = modeOf(exists(ours) ? ours : theirs) ?? base.mode
  return (mode & ~executable) !== (base.mode & ~executable)
}

/** Merges files that both sides changed, along with those that may be the other ends of renames. */
export async function mergeFiles(draft: Draft, files: readonly Sides[], label: string): Promise<void> {
  const { merged, unmerged } = await mergeWithGit(draft.store, files, draft.signal)
  for (const real of files) {
    const { path, base, ours, theirs } = real
    const result = merged.get(path) ?? absent
    const staged = unmerged.get(path)
    const mode = mergedMode(real, modeOf(result) ?? 0o644)
    const plain = { label, base, segments: null }
    if (staged && (exists(staged.ours) || exists(staged.theirs))) {
      dispute(draft, path, { label, ...(await disputeOf(draft.store, real, staged, result)) })
    } else if (result.kind === 'file' && mode === null) {
      const [keep, take] = [withMode(result, modeOf(ours)), withMode(result, modeOf(theirs))]
      dispute(draft, path, { ...plain, kind: 'mode', keep, take })
    } else if (hidesModeChange(real)) dispute(draft, path, { ...plain, kind: 'delete', keep: ours, take: theirs })
    else draft.leaves.set(path, withMode(result, mode))
  }
}

/** Adds one more side to a path that is already in dispute, so that it stays one conflict and shows every version. */
export async function widenDispute(draft: Draft, earlier: Dispute, sides: Sides, newLabel: string): Promise<void> {
  const { store } = draft
  const { path, theirs } = sides
  const label = earlier.label === newLabel ? newLabel : `${earlier.label}, ${newLabel}`
  if (sameState(theirs, earlier.keep)) return
  if (earlier.segments && earlier.keep.kind === 'file' && theirs.kind === 'file') {
    const ours = { ...earlier.keep, blob: await store.writeBlob(withStandIns(earlier.segments)) }
    const { merged, unmerged } = await mergeWithGit(store, [{ ...sides, ours }], draft.signal)
    const result = merged.get(path) ?? absent
    const parsed = unmerged.has(path)
      ? await segmentsOf(store, result, { ...sides, ours })
      : [await textOf(store, result)]
    if (parsed) {
      const segments = withoutStandIns(parsed, regionsOf(earlier.segments))
      const keep = { ...earlier.keep, blob: await store.writeBlob(render(segments, (region) => region.ours)) }
      const mode = modeOf(theirs) === modeOf(sides.base) ? modeOf(earlier.take) : theirs.mode
      return dispute(draft, path, { ...earlier, label, segments, keep, take: await takenFrom(store, segments, mode) })
    }
  }
  const kind = exists(theirs) && exists(earlier.keep) ? earlier.kind : 'delete'
  dispute(draft, path, { ...earlier, kind, label, take: theirs, segments: null })
}
