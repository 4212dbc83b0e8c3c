import { statfsSync } from 'node:fs'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { identityOf, namesIn, statOf } from '../disk.ts'
import { type Folder, isRecent } from './entries.ts'

/** The types of ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs, which stamp a folder at each change of its names. */
const stampingSystems = new Set([0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x2fc1_2fc1, 0x0102_1994, 0x794c_7630])

function stampsFolders(place: string | Buffer): boolean {
  return process.platform === 'linux' && stampingSystems.has(unless(isOutOfReach, () => statfsSync(place).type) ?? 0)
}

/** The names in a folder now. Listing takes a third of a walk, so the last list is used while the folder's time vouches for it. */
export function namesOf(folder: Folder, place: string | Buffer): readonly string[] | undefined {
  const [lookedAt, stats] = [Date.now(), statOf(place)]
  const stamp = stats?.isDirectory() && `${stats.dev} ${identityOf(stats)} ${stats.ctimeMs}`
  if (folder.listing && folder.listing.stamp === stamp) return folder.listing.names
  const names = namesIn(place)
  folder.listing =
    names && stats && stamp && !isRecent(stats, lookedAt) && stampsFolders(place) ? { stamp, names } : null
  return names
}
