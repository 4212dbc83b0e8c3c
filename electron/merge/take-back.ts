import { PleachError } from '../../shared/errors.ts'
import { extent } from '../../shared/hunk-lines.ts'
import { isKeptBeside } from '../snapshots/calls/record.ts'
import {
  blobOf,
  type PathChange,
  type PathState,
  sameState,
  type SnapshotId,
  type Transition,
} from '../snapshots/manifest.ts'
import { ancestorsOf, byPath, isAtOrUnder } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { compare, entryAt, stateOf } from '../snapshots/store/compare.ts'
import { asLeaf, exists, Sketch } from './sketch.ts'
import { leaveUsedDatabases } from './databases.ts'
import { hunksOf } from './hunks.ts'
import { inverseOf } from './inverse.ts'
import { finish, type Plan, toFileDiffs } from './plan.ts'
import { linesOf } from './regions.ts'
import { mergeInto } from './three-way.ts'
import { keepFoldersWhole } from './whole-folders.ts'

export interface Only {
  readonly files?: readonly string[]
  readonly hunk?: { readonly path: string; readonly index: number }
}

/** The changes that take each path back, newest first. A path has several only if others changed it between steps. */
type Inverses = Map<string, PathChange[]>

/** Also answers with what the steps added, and is not theirs to take back. */
async function inversesOf(store: Store, steps: readonly Transition[]): Promise<{ all: Inverses; added: string[] }> {
  const all: Inverses = new Map()
  const added = []
  for (const step of steps.toReversed()) {
    const differences = await compare(store, step.after, step.before)
    for (const { path, before, after } of differences) if (before?.kind === 'uncaptured' && !after) added.push(path)
    for (const change of await inverseOf(store, step, differences)) {
      const run = all.get(change.path) ?? []
      const later = run.at(-1)
      const after =
        later && isApart(later.after) && change.after.kind === 'file'
          ? { ...change.after, apart: true as const }
          : change.after
      if (later && sameState(later.after, change.before)) run[run.length - 1] = { ...later, after }
      else run.push({ ...change, after })
      all.set(change.path, run)
    }
  }
  return { all, added }
}

function isApart(state: PathState): boolean {
  return state.kind === 'file' && state.apart === true
}

function notChanged(path: string): PleachError {
  return new PleachError('NotFoundError', `Cannot revert ${path}: it is not among the changed files. Name one of them.`)
}

/** The named files, and the folders that came or went with them. */
function onlyFiles(inverses: Inverses, files: readonly string[]): Inverses {
  const unknown = files.find((file) => !inverses.keys().some((path) => isAtOrUnder(path, file)))
  if (unknown !== undefined) throw notChanged(unknown)
  const isWanted = ([path, run]: [string, PathChange[]]): boolean =>
    files.some(
      (file) =>
        isAtOrUnder(path, file) ||
        isKeptBeside(path, file) ||
        (isAtOrUnder(file, path) && run.some(({ before, after }) => before.kind !== after.kind)),
    )
  return new Map(inverses.entries().filter(isWanted))
}

/** The change that gives a file one hunk as it was before. */
async function onlyHunk(
  sketch: Sketch,
  inverses: Inverses,
  { path, index }: NonNullable<Only['hunk']>,
): Promise<Inverses> {
  const after = inverses.get(path)?.at(0)?.before
  const before = inverses.get(path)?.at(-1)?.after
  if (!before || !after) throw notChanged(path)
  const hunks = await hunksOf(sketch.store, [blobOf(before), blobOf(after)], sketch.signal)
  const hunk = hunks[index]
  if (!hunk) {
    const message = `Cannot revert hunk ${index} of ${path}: it has ${hunks.length}, counted from 0. Pick one, or revert the file.`
    throw new PleachError('NotFoundError', message)
  }
  // The one hunk of a file that was added or deleted is the file.
  if (before.kind !== 'file' || after.kind !== 'file') return onlyFiles(inverses, [path])
  const [older, newer] = [linesOf(await sketch.textOf(before)), linesOf(await sketch.textOf(after))]
  const [start, end] = extent(hunk, 'after')
  const lines = [newer.slice(0, start), older.slice(...extent(hunk, 'before')), newer.slice(end)].flat()
  const file = await sketch.fileOf(lines.join(''), after.mode)
  return new Map([[path, [{ path, before: after, after: before.apart ? { ...file, apart: true } : file }]]])
}

/**
 * An ignored file that others write too is a log or a database, which no merge would make sense of. And a merge would
 * be written through a hard link that the steps made.
 */
async function leaveUnmergeable(sketch: Sketch, steps: readonly Transition[], inverses: Inverses): Promise<void> {
  for (const [path, [newest, ...older]] of inverses) {
    const entry = await entryAt(sketch.store, sketch.now, path)
    const present = stateOf(entry)
    if (!newest || !present || !(exists(asLeaf(newest.before)) || exists(asLeaf(newest.after)))) continue
    if (older.length === 0 && (sameState(present, newest.before) || sameState(present, newest.after))) continue
    const wasIgnored = async (): Promise<boolean> =>
      (await Promise.all(steps.map(({ after }) => sketch.store.isIgnored(after, path)))).includes(true)
    const first = await entryAt(sketch.store, steps[0]?.before ?? sketch.now, path)
    const isLinked = entry?.sharedInode !== undefined && [newest, ...older].some(({ after }) => isApart(after))
    if (!isLinked && (first?.ignored === false || !(entry?.ignored ?? (await wasIgnored())))) continue
    inverses.delete(path)
    const what = isLinked ? 'was made a hard link' : 'is ignored by git'
    sketch.skipped.set(path, `It ${what} and has changed again since, so it was left.`)
  }
}

/** The paths at which the revert would remove a change that may be the user's. */
async function unsurePaths(sketch: Sketch, steps: readonly Transition[], inverses: Inverses): Promise<string[]> {
  const changes = []
  for (const path of new Set(steps.flatMap(({ unsure = [] }) => unsure))) {
    const run = inverses.get(path)
    const [before, after] = [run?.[0]?.before, run?.at(-1)?.after]
    if (!before || !after || (run?.length === 1 && sameState(before, after))) continue
    if (!sameState(await sketch.presentAt(path), after)) changes.push({ path, before, after })
  }
  return toFileDiffs(changes.sort(byPath)).map(({ path }) => path)
}

/** A folder that would only come back for what is to stay away stays away too. */
function leaveKept(sketch: Sketch, inverses: Inverses, kept: ReadonlySet<string>): void {
  for (const path of kept) {
    inverses.delete(path)
    sketch.skipped.set(path, 'You chose to keep it.')
  }
  const needed = new Set<string>()
  const above = new Set(kept.values().flatMap(ancestorsOf))
  for (const path of [...inverses.keys()].sort().toReversed()) {
    const run = inverses.get(path)
    if (above.has(path) && !needed.has(path) && run?.[0]?.before.kind !== run?.at(-1)?.after.kind) inverses.delete(path)
    else for (const folder of ancestorsOf(path)) needed.add(folder)
  }
}

interface RevertOptions extends Only {
  readonly signal?: AbortSignal
  /** The unsure paths that the user keeps. */
  readonly kept?: ReadonlySet<string>
}

/** What taking back `steps`, given oldest first, would do to the files as they are now. */
export async function planRevert(
  store: Store,
  steps: readonly Transition[],
  now: SnapshotId,
  options: RevertOptions = {},
): Promise<Plan> {
  const { signal, kept, ...only } = options
  const sketch = new Sketch(store, now, 'now', signal)
  const { all, added } = await inversesOf(store, steps)
  let inverses = all
  if (only.hunk) inverses = await onlyHunk(sketch, inverses, only.hunk)
  else if (only.files) inverses = onlyFiles(inverses, only.files)
  if (kept) leaveKept(sketch, inverses, kept)
  if (!only.hunk && !only.files) {
    await keepFoldersWhole(sketch, steps, inverses)
    await leaveUsedDatabases(sketch, steps, inverses)
    for (const path of added) {
      const isThere = exists((await store.stateAt(now, path)) ?? undefined)
      const isListed = ancestorsOf(path).some((folder) => sketch.skipped.has(folder))
      if (isThere && !isListed && !all.has(path)) sketch.skipped.set(path, 'It may be the only copy, so it was left.')
    }
  }

  sketch.sources.push(...steps.map(({ before }) => before))
  await leaveUnmergeable(sketch, steps, inverses)
  const base = steps.at(-1)?.after ?? now
  for (let round = 0; ; round++) {
    const changes = [...inverses.values()].flatMap((run) => run[round] ?? []).sort(byPath)
    if (changes.length === 0) break
    await mergeInto(sketch, { changes, base, label: 'the revert' })
  }
  const keeping = (paths: ReadonlySet<string>): Promise<Plan> =>
    planRevert(store, steps, now, { ...options, kept: paths })
  return { ...(await finish(sketch)), unsure: { paths: await unsurePaths(sketch, steps, inverses), keeping } }
}
