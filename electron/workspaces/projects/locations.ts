import { statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type GitLocation, locateInGit } from '../../git/locate.ts'

/** By opened folder; `stamp` tells when its `.git` has been replaced. */
const located = new Map<string, { readonly stamp: string; readonly location: GitLocation }>()

/** `directory`, then each folder above it. */
export function* upwardsFrom(directory: string): Generator<string> {
  yield directory
  if (dirname(directory) !== directory) yield* upwardsFrom(dirname(directory))
}

/** `locateInGit`, remembered for as long as the folder's nearest `.git` stays the same one. */
export async function locate(directory: string): Promise<GitLocation | null> {
  const stamp = nearestGitStamp(directory)
  const known = located.get(directory)
  if (known && known.stamp === stamp) return known.location
  const location = await locateInGit(directory)
  if (stamp && location?.root) located.set(directory, { stamp, location })
  return location
}

function nearestGitStamp(directory: string): string | null {
  for (const folder of upwardsFrom(directory)) {
    const stats = statSync(join(folder, '.git'), { throwIfNoEntry: false })
    if (stats) return [folder, stats.ino, stats.isFile() ? stats.ctimeMs : stats.birthtimeMs].join('\0')
  }
  return null
}
