import { lstatSync, type Stats } from 'node:fs'
import { join, posix } from 'node:path'
import { git, type GitOptions } from './run.ts'
import { readStatus } from './status.ts'

/** What a path becomes. Its mode is all zeros where it is deleted. */
export interface Incoming {
  readonly path: string
  readonly mode: string
  readonly object: string
  readonly status: string
}

export async function listIncoming(checkout: string, from: string, to: string): Promise<Incoming[]> {
  const { stdout } = await git(checkout, ['diff-tree', '-r', '-z', from, to])
  return [...stdout.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g)].map(
    ([, mode = '', object = '', status = '', path = '']) => ({ path, mode, object, status }),
  )
}

/** The uncommitted work that `incoming` would overwrite. Git itself would not spare an ignored file. */
export async function findInTheWay(
  checkout: string,
  incoming: readonly Incoming[],
  options: Pick<GitOptions, 'env'>,
): Promise<string[]> {
  const statuses = new Map(incoming.map(({ path, status }) => [path, status]))
  const uncommitted = (await readStatus(checkout, options)).map(({ path }) => path)
  const inTheWay = new Set(uncommitted.filter((path) => statuses.has(path)))
  for (const { path, status } of incoming) {
    const occupied = status === 'A' ? await untrackedAt(checkout, path) : null
    if (occupied !== null && statuses.get(occupied) !== 'D') inTheWay.add(occupied)
  }
  return [...inTheWay]
}

/** What stands where a new file would go: a file at its path or at a parent's, or a folder with untracked files. */
async function untrackedAt(checkout: string, path: string): Promise<string | null> {
  let walked = ''
  for (const name of path.split('/')) {
    walked = posix.join(walked, name)
    const found: Stats | undefined = lstatSync(join(checkout, walked), { throwIfNoEntry: false })
    if (!found) return null
    if (!found.isDirectory()) return walked
  }
  const { stdout } = await git(checkout, ['ls-files', '--others', '--', `:(literal)${path}/`])
  return stdout === '' ? null : path
}

/** The first few of `paths`, for a sentence. */
export function naming(paths: readonly string[]): string {
  const shown = 5
  return paths.slice(0, shown).join(', ') + (paths.length > shown ? ` and ${paths.length - shown} more` : '')
}
