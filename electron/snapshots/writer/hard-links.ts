import { chmodSync, closeSync, constants, fchmodSync, fstatSync, fsync, ftruncateSync, linkSync } from 'node:fs'
import { lstatSync, openSync, readFileSync, renameSync, type Stats, truncateSync, writeFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { failedWith, isForbidden, unless } from '../../system/error-codes.ts'
import { blobOf, type PathChange, type PathState, sameState } from '../manifest.ts'
import { onDisk } from '../paths.ts'
import type { Store } from '../store.ts'
import { DiskView, stateOnDisk } from './disk-view.ts'

type Place = string | Buffer
const ownerWrites = 0o200

/** The files with several names that can be written in place, because no name is to end up with other bytes. */
export function writtenThroughLinks(
  changes: readonly PathChange[],
  statsOf: (path: string) => Stats | null,
): Set<string> {
  const linked = changes.filter(({ path, before, after }) => {
    if (before.kind !== 'file' || after.kind !== 'file' || after.apart || after.twin || before.twin) return false
    const stats = statsOf(path)
    return stats !== null && stats.isFile() && stats.nlink > 1
  })
  const byInode = Map.groupBy(linked, ({ path }) => statsOf(path)?.ino).values()
  const agreed = byInode.filter((names) => names.every(({ after }) => sameState(after, names[0]!.after)))
  return new Set(agreed.flatMap((names) => names.map(({ path }) => path)))
}

/** Whether a file holds the start of either side of its change, as an interrupted `rewrite` leaves it. */
export async function isHalfRewritten(store: Store, place: Place, stats: Stats, change: PathChange): Promise<boolean> {
  if (stats.nlink === 1) return false
  const found = readFileSync(place)
  for (const blob of [blobOf(change.after), blobOf(change.before)]) {
    if (blob && (await store.readBlob(blob)).subarray(0, found.length).equals(found)) return true
  }
  return false
}

/** Undefined for a running program or another user's file, which can still be replaced. */
export function openToRewrite(place: Place, { mayGiveUp }: { mayGiveUp: boolean }): number | undefined {
  return unless(
    (error) => mayGiveUp && (isForbidden(error) || failedWith(error, 'ETXTBSY')),
    () => {
      const { mode } = lstatSync(place)
      if (!(mode & ownerWrites)) chmodSync(place, mode | ownerWrites)
      return openSync(place, constants.O_WRONLY | constants.O_NOFOLLOW)
    },
  )
}

/** The draft gives up its room, and stays as a sign that the file may be half written. */
export async function rewrite(file: number, draft: Place, bytes: Buffer, mode: number): Promise<void> {
  try {
    truncateSync(draft)
    ftruncateSync(file)
    writeFileSync(file, bytes)
    if ((fstatSync(file).mode & 0o7777) !== mode) fchmodSync(file, mode)
    await promisify(fsync)(file)
  } finally {
    closeSync(file)
  }
}

/** Makes `path` a name of `twin` again, if both are in `state`. */
export async function linkAgain(
  root: string,
  { path, twin, draft }: { path: string; twin: string; draft: Place },
  state: PathState,
): Promise<void> {
  const disk = new DiskView(root, [])
  const [own, other] = [disk.stats(path), disk.stats(twin)]
  if (!own || !other || own.ino === other.ino || own.dev !== other.dev) return
  for (const name of [path, twin]) {
    const found = await stateOnDisk(onDisk(root, name), disk.stats(name))
    if (!found || !sameState(found, state)) return
  }
  linkSync(onDisk(root, twin), draft)
  renameSync(draft, onDisk(root, path))
}
