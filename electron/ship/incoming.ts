import { lstatSync } from 'node:fs'
import { join, posix } from 'node:path'
import { PleachError } from '../../shared/errors.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'
import { gitIn, type Checkout } from './checkout.ts'
import { listUncommitted, naming } from './uncommitted.ts'

const patienceMs = 5000

export interface ShipContext {
  readonly snapshots: Snapshots
}

/** Merges two commits inside the repository, touching no checkout. */
export async function trialMerge(
  checkout: Checkout,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs]
  const { exitCode, stdout, stderr } = await gitIn(checkout, args, { expect: [0, 1] })
  const [tree, ...conflicts] = stdout.split('\0').filter(Boolean)
  if (tree && (exitCode === 0 || conflicts.length > 0)) return { tree, conflicts }
  throw new PleachError(
    'GitError',
    `Git cannot merge these branches by itself. Merge them in a terminal. ${stderr}`.trim(),
  )
}

/** Refuses where moving a checkout to `tree` would touch uncommitted work. Git itself overwrites ignored files. */
export async function protectUncommitted(checkout: Checkout, tree: string, action: string): Promise<void> {
  const { stdout } = await gitIn(checkout, ['diff-tree', '-r', '-z', '--name-status', 'HEAD', tree])
  const incoming = new Map([...stdout.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status, path = '']) => [path, status]))
  const inTheWay = new Set(
    (await listUncommitted(checkout)).map(({ path }) => path).filter((path) => incoming.has(path)),
  )
  for (const [path, status] of incoming) {
    const occupied = status === 'A' ? await untrackedAt(checkout, path) : null
    if (occupied !== null && incoming.get(occupied) !== 'D') inTheWay.add(occupied)
  }
  if (inTheWay.size === 0) return
  throw new PleachError(
    'RefusedError',
    `Cannot ${action}: it would overwrite ${naming([...inTheWay])} in ${checkout.directory}. Commit or move that work first. Nothing was changed.`,
  )
}

/** What stands where a new file would go: a file at its path or at a parent's, or a folder with untracked files. */
async function untrackedAt(checkout: Checkout, path: string): Promise<string | null> {
  const stat = (name: string) => lstatSync(join(checkout.directory, name), { throwIfNoEntry: false })
  let walked = ''
  for (const name of path.split('/')) {
    walked = posix.join(walked, name)
    const found = stat(walked)
    if (!found) return null
    if (!found.isDirectory()) return walked
  }
  const { stdout } = await gitIn(checkout, ['ls-files', '--others', '--', `:(literal)${path}/`])
  return stdout === '' ? null : path
}

/** Runs `work` as the checkout's only writer, so that what git writes is not taken for part of an agent's turn. */
export async function asOnlyWriter<Result>(
  ctx: ShipContext,
  checkout: Checkout,
  work: () => Promise<Result>,
): Promise<Result> {
  const { projectId, directory } = checkout
  const tracker = await ctx.snapshots.tracker({ projectId, directory })
  const release = await tracker.lock(AbortSignal.timeout(patienceMs)).catch((): never => {
    throw new PleachError('BusyError', `An agent is writing in ${directory}. Wait for its turn to end, or stop it.`)
  })
  return work().finally(release)
}
