import { git, type GitOptions } from './run.ts'

let checkouts = 0

/** Makes a checkout's branch, index and tracked files those of `commit`. Submodules are left as they are. */
export async function resetHard(checkout: string, commit: string, options?: GitOptions): Promise<void> {
  // A worker for each core costs a third more processor time, which pays only while there are idle ones.
  const workers = ['-c', `checkout.workers=${checkouts++ === 0 ? 0 : 1}`]
  const reset = ['reset', '--quiet', '--hard', '--no-recurse-submodules', commit, '--']
  await git(checkout, [...workers, ...reset], options).finally(() => checkouts--)
}

/** Whether every tracked file is as the index recorded it. Unlike a reset, this looks on all cores and writes nothing. */
export async function matchesIndex(checkout: string, options?: GitOptions): Promise<boolean> {
  const args = ['-c', 'core.preloadIndex=true', 'diff-files', '--quiet', '--ignore-submodules']
  return (await git(checkout, args, { ...options, expect: [0, 1] })).exitCode === 0
}
