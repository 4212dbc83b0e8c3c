import { git, type GitOptions } from './run.ts'

/** Lets git write files with one worker for each core. */
export const inParallel = ['-c', 'checkout.workers=0']

/** Makes a checkout's branch, index and tracked files those of `commit`. Submodules are left as they are. */
export async function resetHard(checkout: string, commit: string, options?: GitOptions): Promise<void> {
  await git(checkout, [...inParallel, 'reset', '--quiet', '--hard', '--no-recurse-submodules', commit, '--'], options)
}

/** Whether every tracked file is as the index recorded it. Unlike a reset, this looks on all cores and writes nothing. */
export async function matchesIndex(checkout: string, options?: GitOptions): Promise<boolean> {
  const args = ['-c', 'core.preloadIndex=true', 'diff-files', '--quiet', '--ignore-submodules']
  return (await git(checkout, args, { ...options, expect: [0, 1] })).exitCode === 0
}
