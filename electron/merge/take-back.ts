import { PleachError } from '../../shared/errors.ts'
import { extent } from '../../shared/hunk-lines.ts'
import { blobOf, type PathChange, sameState, type SnapshotId, type Transition } from '../snapshots/manifest.ts'
import { byPath, isAtOrUnder } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { entryAt, stateOf } from '../snapshots/store/compare.ts'
import { asLeaf, exists, Sketch } from './sketch.ts'
import { hunksOf } from './hunks.ts'
import { finish, type Plan } from './plan.ts'
import { linesOf } from './regions.ts'
import { mergeInto } from './three-way.ts'

export interface Only {
  readonly files?: readonly string[]
  readonly hunk?: { readonly path: string; readonly index: number }
}

/** The changes that take each path back, newest first. A path has several only if others changed it between steps. */
type Inverses = Map<string, PathChange[]>

async function inversesOf(store: Store, steps: readonly Transition[]): Promise<Inverses> {
  const inverses: Inverses = new Map()
  for (const step of steps.toReversed()) {
    for (const change of await store.diff(step.after, step.before)) {
      const run = inverses.get(change.path) ?? []
      const later = run.at(-1)
      if (later && sameState(later.after, change.before)) run[run.length - 1] = { ...later, after: change.after }
      else run.push(change)
      inverses.set(change.path, run)
    }
  }
  return inverses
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
  return new Map([[path, [{ path, before: after, after: await sketch.fileOf(lines.join(''), after.mode) }]]])
}

/** An ignored file that others write too is a log or a database, which no merge would make sense of. */
async function leaveIgnoredFiles(sketch: Sketch, steps: readonly Transition[], inverses: Inverses): Promise<void> {
  for (const [path, [newest, ...older]] of inverses) {
    const entry = await entryAt(sketch.store, sketch.now, path)
    const present = stateOf(entry)
    if (!newest || !present || !(exists(asLeaf(newest.before)) || exists(asLeaf(newest.after)))) continue
    if (older.length === 0 && (sameState(present, newest.before) || sameState(present, newest.after))) continue
    const wasIgnored = async (): Promise<boolean> =>
      (await Promise.all(steps.map(({ after }) => sketch.store.isIgnored(after, path)))).includes(true)
    if (!(entry?.ignored ?? (await wasIgnored()))) continue
    inverses.delete(path)
    sketch.skipped.set(path, 'It is ignored by git and has changed again since, so it was left.')
  }
}

/** What taking back `steps`, given oldest first, would do to the files as they are now. */
export async function planRevert(
  store: Store,
  steps: readonly Transition[],
  now: SnapshotId,
  { signal, ...only }: Only & { readonly signal?: AbortSignal } = {},
): Promise<Plan> {
  const sketch = new Sketch(store, now, 'now', signal)
  let inverses = await inversesOf(store, steps)
  if (only.hunk) inverses = await onlyHunk(sketch, inverses, only.hunk)
  else if (only.files) inverses = onlyFiles(inverses, only.files)

  sketch.sources.push(...steps.map(({ before }) => before))
  await leaveIgnoredFiles(sketch, steps, inverses)
  const base = steps.at(-1)?.after ?? now
  for (let round = 0; ; round++) {
    const changes = [...inverses.values()].flatMap((run) => run[round] ?? []).sort(byPath)
    if (changes.length === 0) return finish(sketch)
    await mergeInto(sketch, { changes, base, label: 'the revert' })
  }
}
