import { asLines, gitInStore } from './run.ts'

/** The walk passes over what is lost, so that one lost object costs only the backups that need it. */
export const walk = ['rev-list', '--objects', '--ignore-missing', '--all', '--reflog', '--indexed-objects', '--stdin']

/**
 * What the refs, the store's own worktrees and `revisions` reach. Each id comes with the line that `pack-objects`
 * takes, whose path tells it which objects are alike.
 */
export async function reachable(
  store: string,
  revisions: readonly string[],
  signal?: AbortSignal,
): Promise<Map<string, string>> {
  const { stdout } = await gitInStore(store, [...walk, '--missing=allow-any'], { input: asLines(revisions), signal })
  return new Map(stdout.match(/[^\n]+/g)?.map((line) => [line.slice(0, 40), line]))
}

export async function refTargets(store: string): Promise<string[]> {
  return (await gitInStore(store, ['for-each-ref', '--format=%(objectname)'])).stdout.match(/\w+/g) ?? []
}
