import { gitInStore } from './run.ts'

/** The walk passes over what is lost, so that one lost object costs only the backups that need it. */
const walk = ['rev-list', '--objects', '--ignore-missing', '--all', '--reflog', '--indexed-objects', '--stdin']

export function asLines(lines: Iterable<string>): string {
  return Array.from(lines, (line) => `${line}\n`).join('')
}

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

/**
 * Reads all that is reachable, and answers with the ids of what is missing, or with git's complaint. It is not `fsck`,
 * which would also judge the user's own history in the packs that are linked from their repository.
 */
export async function verify(
  store: string,
  needed: readonly string[],
  signal?: AbortSignal,
): Promise<{ readonly complaint: string | null; readonly missing: string[] }> {
  const options = { input: asLines(needed), expect: [0, 1, 128], signal }
  const { stdout, stderr } = await gitInStore(
    store,
    [...walk, '--missing=print', '--verify-objects', '--quiet'],
    options,
  )
  // Git passes over a ref or a pack that it cannot read with no more than a warning.
  if (stderr !== '') return { complaint: stderr.split('\n')[0]!, missing: [] }
  const input = asLines([...needed, ...(await refTargets(store))])
  const roots = await gitInStore(store, ['cat-file', '--buffer', '--batch-check=%(objectname)'], { input, signal })
  const missing = (stdout + roots.stdout).match(/(?<=^\?)\w+|^\w+(?= missing$)/gm)
  return { complaint: null, missing: [...new Set(missing)] }
}
