import { absent, blobOf, modeOf, type PathState, sameState, type SnapshotId } from '../snapshots/manifest.ts'
import { driversOf } from './attributes.ts'
import { type Attempt, doubtCleanJson, mergeFurther } from './merge-text.ts'
import { mergeWithGit, type Sides } from './merge-tree.ts'
import { asLeaf, type Dispute, exists, type History, type Side, type Sketch, stateOn, withMode } from './sketch.ts'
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

/**
 * A dispute in which each side stands or falls whole, under all the names in `given`: the target's own files, what the
 * sides so far have made of them, and this side's.
 */
export async function disputeWhole(
  sketch: Sketch,
  kind: Dispute['kind'],
  given: readonly (Sides & Partial<History>)[],
  isUnmergeable = false,
): Promise<void> {
  const files = await Promise.all(given.map(async (file) => ({ ...(await sketch.historyOf(file.path)), ...file })))
  const sideOf = (name: string, side: 'own' | 'ours' | 'theirs'): Side => ({
    label: name,
    files: new Map(files.map((file) => [file.path, file[side]])),
  })
  const label = sketch.theirLabel
  const writers = new Set(files.flatMap(({ writes }) => writes).map((write) => write.label))
  const earlier = [...writers].filter((writer) => writer !== label).map((writer) => sideOf(writer, 'ours'))
  const sides = [sideOf(sketch.label, 'own'), ...earlier, sideOf(label, 'theirs')] as const
  const named = sides.flatMap((side) => [...side.files].filter(([, state]) => exists(state)).map(([path]) => path))
  const [first = '', ...others] = new Set([...named, ...files.map(({ path }) => path)])
  const base = files.find((file) => exists(file.base))?.base ?? absent
  sketch.addDispute({ kind, paths: [first, ...others], base, sides, isUnmergeable })
}

/** Both sides have the file. If one renamed it, only `staged` has the other's version. */
async function disputeFile(sketch: Sketch, real: Sides, staged: Sides & History, attempt: Attempt): Promise<void> {
  const { state: merged, utf16, driver, breaksJson } = attempt
  const mode = mergedMode(real, modeOf(merged) ?? 0o644)
  const base = exists(real.base) ? real.base : staged.base
  const ours = exists(real.ours) ? real.ours : withMode(staged.ours, mode)
  const theirs = withMode(exists(real.theirs) ? real.theirs : staged.theirs, mode)
  const file = { ...staged, base, ours, theirs }
  if (await disputeLines(sketch, file, merged, utf16)) return
  const differs = ours.kind !== theirs.kind ? 'type' : blobOf(ours) === blobOf(theirs) ? 'mode' : null
  await disputeWhole(
    sketch,
    differs ?? (ours.kind === 'link' || breaksJson ? 'content' : 'binary'),
    [file],
    driver === 'binary',
  )
}

/** The text has merged, so every side has that, with its own mode. */
async function disputeMode(sketch: Sketch, real: Sides, merged: PathState): Promise<void> {
  const withText = (state: PathState): PathState => (state.kind === 'file' ? withMode(merged, state.mode) : state)
  const { own } = await sketch.historyOf(real.path)
  const file = { ...real, own: withText(own), ours: withText(real.ours), theirs: withText(real.theirs) }
  await disputeWhole(sketch, 'mode', [file])
}

/** A change to the bits of a mode that git does not see, on a file that the other side deleted or renamed. */
function hidesModeChange({ base, ours, theirs }: Sides): boolean {
  if (base.kind !== 'file' || exists(ours) === exists(theirs)) return false
  const mode = modeOf(exists(ours) ? ours : theirs) ?? base.mode
  return (mode & ~executable) !== (base.mode & ~executable)
}

/** Merges files that both sides changed, along with those that may be the other ends of renames. */
export async function mergeFiles(sketch: Sketch, files: readonly Sides[]): Promise<void> {
  const paths = files.map(({ path }) => path)
  const drivers = await driversOf(sketch, paths)
  const { merged, unmerged, renames } = await mergeWithGit(sketch.store, files, { signal: sketch.signal, drivers })
  const groups = Map.groupBy(files, ({ path }) => renames.get(path))
  for (const [rename, group] of groups) if (rename) await disputeWhole(sketch, 'rename', group)

  const moved = files.filter(({ base, ours, theirs }) => exists(base) && !(exists(ours) && exists(theirs)))
  const origins = new Map(moved.map(({ path, base }) => [blobOf(base), path]))
  // Written last, so that a dispute does not take them for an earlier side's.
  const clean = []
  for (const real of groups.get(undefined) ?? []) {
    const { path } = real
    const byGit = { state: merged.get(path) ?? absent, driver: drivers.get(path), open: unmerged.get(path) }
    const attempt = await mergeFurther(sketch, await doubtCleanJson(sketch, byGit, real))
    const { state: result, open: staged } = attempt
    const mode = mergedMode(real, modeOf(result) ?? 0o644)
    if (staged && exists(staged.ours) && exists(staged.theirs)) {
      const origin = exists(real.base) ? path : (origins.get(blobOf(staged.base)) ?? path)
      await disputeFile(sketch, real, { ...staged, ...(await sketch.historyOf(path, origin)) }, attempt)
    } else if (staged && (exists(staged.ours) || exists(staged.theirs))) await disputeWhole(sketch, 'delete', [real])
    else if (result.kind === 'file' && mode === null) await disputeMode(sketch, real, result)
    else if (hidesModeChange(real)) await disputeWhole(sketch, 'delete', [real])
    else if (!sameState(withMode(result, mode), real.ours)) clean.push({ path, state: withMode(result, mode) })
  }
  for (const { path, state } of clean) sketch.addWrite(path, state)
}

/** Adds one more side to a path that is already in dispute, so that it stays one conflict and offers every version. */
export async function widenDispute(sketch: Sketch, earlier: Dispute, real: Sides, base: SnapshotId): Promise<void> {
  const label = sketch.theirLabel
  const { path, theirs } = real
  if (await widenLines(sketch, earlier, real)) return
  const [own, ...others] = earlier.sides
  const files = new Map(others.find((side) => side.label === label)?.files)
  for (const name of new Set(earlier.paths).difference(files)) {
    files.set(name, asLeaf((await sketch.store.stateAt(base, name)) ?? absent))
  }
  files.set(path, theirs)
  const sides = [own, ...others.filter((side) => side.label !== label), { label, files }] as const
  if (earlier.paths.length === 1 && sides.every((side) => sameState(stateOn(side, path), theirs))) {
    return void sketch.disputes.delete(path)
  }
  const lost = theirs.kind === 'absent' ? 'delete' : theirs.kind === 'link' ? 'type' : 'binary'
  const kind = earlier.kind !== 'rename' && (earlier.text || !exists(theirs)) ? lost : earlier.kind
  sketch.addDispute({ kind, paths: earlier.paths, base: earlier.base, sides, isUnmergeable: earlier.isUnmergeable })
}
