import { absent, blobOf, modeOf, type PathState, sameState } from '../snapshots/manifest.ts'
import { mergeWithGit, type Sides } from './merge-tree.ts'
import {
  addDispute,
  addWrite,
  asLeaf,
  type Dispute,
  exists,
  type Incoming,
  type Side,
  sideAt,
  type Sketch,
  stateOn,
  withMode,
} from './sketch.ts'
import { disputeLines, widenLines } from './text-disputes.ts'

const executable = 0o111

/** Null when both sides changed the mode, each in its own way. */
function mergedMode({ base, ours, theirs }: Sides, fromGit: number): number | null {
  const [was, our, their] = [modeOf(base), modeOf(ours), modeOf(theirs)]
  if (our !== null && their !== null) return our === was || our === their ? their : their === was ? our : null
  // Only git knows where a renamed file came from, and so whether the other side made it executable.
  const mode = our ?? their ?? fromGit
  if ((mode & 0o100) === (fromGit & 0o100)) return mode
  return fromGit & 0o100 ? mode | ((mode & 0o444) >> 2) : mode & ~executable
}

async function ownLeaf({ store, now }: Sketch, path: string): Promise<PathState> {
  return asLeaf((await store.stateAt(now, path)) ?? absent)
}

/** The target's own files, what the sides so far have made of them, and this side's. */
async function wholeSides(sketch: Sketch, files: readonly Sides[], label: string): Promise<Dispute['sides']> {
  const own = new Map<string, PathState>()
  for (const { path } of files) own.set(path, await ownLeaf(sketch, path))
  const writers = new Set(files.flatMap(({ path }) => sketch.writes.get(path) ?? []).map((write) => write.label))
  writers.delete(label)
  const sideOf = (name: string, side: 'ours' | 'theirs'): Side => ({
    label: name,
    files: new Map(files.map((file) => [file.path, file[side]])),
  })
  return [
    { label: sketch.label, files: own },
    ...[...writers].map((writer) => sideOf(writer, 'ours')),
    sideOf(label, 'theirs'),
  ]
}

/** A dispute in which each side stands or falls whole, under all the names in `files`. */
export async function disputeWhole(
  sketch: Sketch,
  kind: Dispute['kind'],
  files: readonly Sides[],
  label: string,
): Promise<void> {
  const sides = await wholeSides(sketch, files, label)
  const named = sides.flatMap((side) => [...side.files].filter(([, state]) => exists(state)).map(([path]) => path))
  const [first = '', ...others] = new Set([...named, ...files.map(({ path }) => path)])
  const base = files.find((file) => exists(file.base))?.base ?? absent
  addDispute(sketch, { kind, paths: [first, ...others], base, sides })
}

/** Both sides have the file. If one renamed it, the other's version comes from `origin`, its name in the base. */
async function disputeFile(
  sketch: Sketch,
  real: Sides,
  staged: Sides & { merged: PathState; origin: string },
  label: string,
): Promise<void> {
  const { path } = real
  const mode = mergedMode(real, modeOf(staged.merged) ?? 0o644)
  const base = exists(real.base) ? real.base : staged.base
  const ours = exists(real.ours) ? real.ours : withMode(staged.ours, mode)
  const theirs = withMode(exists(real.theirs) ? real.theirs : staged.theirs, mode)
  const here = await ownLeaf(sketch, path)
  const own = exists(here) ? here : await ownLeaf(sketch, staged.origin)
  const writes = [...new Set([staged.origin, path])]
    .flatMap((name) => sketch.writes.get(name) ?? [])
    .filter(({ state }) => exists(state))
  if (await disputeLines(sketch, { ...staged, base, label, mode: modeOf(theirs) }, own, writes)) return

  const differs = ours.kind !== theirs.kind ? 'type' : blobOf(ours) === blobOf(theirs) ? 'mode' : null
  const earlier = writes
    .filter((write) => write.label !== label)
    .map((write) => sideAt(path, { ...write, state: ours }))
  const sides = [
    sideAt(path, { label: sketch.label, state: own }),
    ...earlier,
    sideAt(path, { label, state: theirs }),
  ] as const
  addDispute(sketch, { kind: differs ?? (ours.kind === 'link' ? 'content' : 'binary'), paths: [path], base, sides })
}

/** The text has merged, so every side has that, with its own mode. */
async function disputeMode(sketch: Sketch, real: Sides, merged: PathState, label: string): Promise<void> {
  const { path, base } = real
  const withText = (side: Side): Side => {
    const state = stateOn(side, path)
    return sideAt(path, { label: side.label, state: state.kind === 'file' ? withMode(merged, state.mode) : state })
  }
  const [own, ...others] = await wholeSides(sketch, [real], label)
  addDispute(sketch, { kind: 'mode', paths: [path], base, sides: [withText(own), ...others.map(withText)] })
}

/** A change to the bits of a mode that git does not see, on a file that the other side deleted or renamed. */
function hidesModeChange({ base, ours, theirs }: Sides): boolean {
  if (base.kind !== 'file' || exists(ours) === exists(theirs)) return false
  const mode = modeOf(exists(ours) ? ours : theirs) ?? base.mode
  return (mode & ~executable) !== (base.mode & ~executable)
}

/** Merges files that both sides changed, along with those that may be the other ends of renames. */
export async function mergeFiles(sketch: Sketch, files: readonly Sides[], label: string): Promise<void> {
  const { merged, unmerged, renames } = await mergeWithGit(sketch.store, files, sketch.signal)
  const groups = Map.groupBy(files, ({ path }) => renames.get(path))
  for (const [rename, group] of groups) if (rename) await disputeWhole(sketch, 'rename', group, label)

  const moved = files.filter(({ base, ours, theirs }) => exists(base) && !(exists(ours) && exists(theirs)))
  const origins = new Map(moved.map(({ path, base }) => [blobOf(base), path]))
  const clean = []
  for (const real of groups.get(undefined) ?? []) {
    const { path } = real
    const result = merged.get(path) ?? absent
    const staged = unmerged.get(path)
    const mode = mergedMode(real, modeOf(result) ?? 0o644)
    if (staged && exists(staged.ours) && exists(staged.theirs)) {
      const origin = exists(real.base) ? path : (origins.get(blobOf(staged.base)) ?? path)
      await disputeFile(sketch, real, { ...staged, merged: result, origin }, label)
    } else if (staged && (exists(staged.ours) || exists(staged.theirs)))
      await disputeWhole(sketch, 'delete', [real], label)
    else if (result.kind === 'file' && mode === null) await disputeMode(sketch, real, result, label)
    else if (hidesModeChange(real)) await disputeWhole(sketch, 'delete', [real], label)
    else if (!sameState(withMode(result, mode), real.ours)) clean.push({ path, state: withMode(result, mode) })
  }
  for (const { path, state } of clean) addWrite(sketch, path, { label, state })
}

/** Adds one more side to a path that is already in dispute, so that it stays one conflict and offers every version. */
export async function widenDispute(
  sketch: Sketch,
  earlier: Dispute,
  real: Sides,
  { label, base }: Incoming,
): Promise<void> {
  const { path, theirs } = real
  if (await widenLines(sketch, earlier, real, label)) return
  const [own, ...others] = earlier.sides
  const files = new Map(others.find((side) => side.label === label)?.files)
  for (const name of new Set(earlier.paths).difference(files)) {
    files.set(name, asLeaf((await sketch.store.stateAt(base, name)) ?? absent))
  }
  const sides = [
    own,
    ...others.filter((side) => side.label !== label),
    { label, files: files.set(path, theirs) },
  ] as const
  if (earlier.paths.length === 1 && sides.every((side) => sameState(stateOn(side, path), theirs))) {
    return void sketch.disputes.delete(path)
  }
  const lost = theirs.kind === 'absent' ? 'delete' : theirs.kind === 'link' ? 'type' : 'binary'
  const kind = earlier.kind !== 'rename' && (earlier.text || !exists(theirs)) ? lost : earlier.kind
  addDispute(sketch, { kind, paths: earlier.paths, base: earlier.base, sides })
}
