import { PleachError } from '../../shared/errors.ts'
import type { Hunk } from '../../shared/files.ts'
import { blobOf, type PathChange, type PathState } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { linesOf } from './regions.ts'

/**
 * The runs of changed lines, without context; none for a binary file. Lines count from 1, and a side with no lines
 * starts at the line before the gap, as in a unified diff.
 */
export async function hunksOf(
  store: Store,
  { before, after }: Omit<PathChange, 'path'>,
  { signal, asText }: { signal?: AbortSignal; asText?: boolean } = {},
): Promise<Hunk[]> {
  if (blobOf(before) === blobOf(after)) return []
  const blobs = await Promise.all([before, after].map(async (state) => blobOf(state) ?? store.writeBlob(Buffer.of())))
  // With --histogram, the time would grow with the square of the file.
  const args = ['diff', '--unified=0', ...(asText ? ['--text'] : []), ...blobs]
  const { stdout } = await gitInStore(store.directory, args, { signal })
  return Array.from(stdout.matchAll(/\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g), (header, index) => ({
    index,
    beforeStart: Number(header[1]),
    beforeLines: Number(header[2] ?? 1),
    afterStart: Number(header[3]),
    afterLines: Number(header[4] ?? 1),
  }))
}

/** How many lines come before a hunk's side. */
export function linesAbove(start: number, lines: number): number {
  return lines === 0 ? start : start - 1
}

/** With one character for each byte. */
export async function textOf(store: Store, state: PathState): Promise<string> {
  const blob = blobOf(state)
  return blob ? (await store.readBlob(blob)).toString('latin1') : ''
}

/** The file after the change, but with one hunk as it was before. */
export async function withoutHunk(
  store: Store,
  change: PathChange,
  index: number,
  signal?: AbortSignal,
): Promise<Buffer> {
  const hunks = await hunksOf(store, change, { signal })
  const hunk = hunks[index]
  if (!hunk) {
    const message = `Cannot revert hunk ${index} of ${change.path}: it has ${hunks.length}, counted from 0. Pick one, or revert the file.`
    throw new PleachError('NotFoundError', message)
  }
  const [before, after] = [linesOf(await textOf(store, change.before)), linesOf(await textOf(store, change.after))]
  const from = linesAbove(hunk.beforeStart, hunk.beforeLines)
  const at = linesAbove(hunk.afterStart, hunk.afterLines)
  const lines = [after.slice(0, at), before.slice(from, from + hunk.beforeLines), after.slice(at + hunk.afterLines)]
  return Buffer.from(lines.flat().join(''), 'latin1')
}
