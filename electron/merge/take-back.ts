import { PleachError } from '../../shared/errors.ts'
import { type PathChange, sameState, type SnapshotId, type Transition } from '../snapshots/manifest.ts'
import { byPath, isAtOrUnder } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { entryAt, stateOf } from '../snapshots/store/compare.ts'
import { asLeaf, type Sketch, exists, newSketch } from './sketch.ts'
import { withoutHunk } from './hunks.ts'
import { finish, type Plan } from './plan.ts'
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

async function onlyHunk(
  { store, signal }: Sketch,
  inverses: Inverses,
  { path, index }: NonNullable<Only['hunk']>,
): Promise<Inverses> {
  const after = inverses.get(path)?.at(0)?.before
  const before = inverses.get(path)?.at(-1)?.after
  if (!before || !after) throw notChanged(path)
  const bytes = await withoutHunk(store, { path, before, after }, index, signal)
  // The one hunk of a file that was added or deleted is the file.
  if (before.kind !== 'file' || after.kind !== 'file') return onlyFiles(inverses, [path])
  return new Map([[path, [{ path, before: after, after: { ...after, blob: await store.writeBlob(bytes) } }]]])
}

/** An ignored file that others write too is a log or a database, which no merge would make sense of. */
async function leaveRewrittenIgnoredFiles(
  sketch: Sketch,
  steps: readonly Transition[],
  inverses: Inverses,
): Promise<void> {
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
  const sketch = newSketch({ store, now, label: 'now', signal })
  let inverses = await inversesOf(store, steps)
  if (only.hunk) inverses = await onlyHunk(sketch, inverses, only.hunk)
  else if (only.files) inverses = onlyFiles(inverses, only.files)

  sketch.sources.push(...steps.map(({ before }) => before))
  await leaveRewrittenIgnoredFiles(sketch, steps, inverses)
  const base = steps.at(-1)?.after ?? now
  for (let round = 0; ; round++) {
    const changes = [...inverses.values()].flatMap((run) => run[round] ?? []).sort(byPath)
    if (changes.length === 0) return finish(sketch)
    await mergeInto(sketch, { changes, base, label: 'the revert' })
  }
}
