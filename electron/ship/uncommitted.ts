import { readStatus, type Uncommitted } from '../git/status.ts'
import { gitIn, type Checkout } from './checkout.ts'

export function listUncommitted({ directory, env }: Checkout): Promise<Uncommitted[]> {
  return readStatus(directory, { env })
}

export async function isMerging(checkout: Checkout): Promise<boolean> {
  return (await gitIn(checkout, ['rev-parse', '-q', '--verify', 'MERGE_HEAD'], { expect: [0, 1] })).exitCode === 0
}

/** The first few of `paths`, for a sentence. */
export function naming(paths: readonly string[]): string {
  const shown = 5
  return paths.slice(0, shown).join(', ') + (paths.length > shown ? ` and ${paths.length - shown} more` : '')
}
