import { existsSync, globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { PleachError } from '../../shared/errors.ts'
import { findInTheWay, listIncoming, naming, type Incoming } from './in-the-way.ts'
import { headOf, synced, tipOf } from './refs.ts'
import { git, gitOn, type GitOptions } from './run.ts'
import { withSpareIndex } from './spare-index.ts'
import { listWorktrees } from './worktree-list.ts'

export interface BranchMove {
  readonly repository: string
  readonly branch: string
  readonly from: string
  readonly to: string
}

/** The user's environment, which filters such as git-lfs need. */
type Options = Pick<GitOptions, 'env'>

/** The folder whose files a move of `branch` writes. */
export async function findCheckoutOf(repository: string, branch: string): Promise<string | null> {
  return (await listWorktrees(repository)).find((listed) => listed.branch === branch)?.directory ?? null
}

/**
 * Moves a branch that is at `from` to `to`, in any direction, with the files of the checkout that has it. Uncommitted
 * work stays, or the move is refused. The ref moves last, so running it again finishes a move that was cut short.
 */
export async function moveBranch(move: BranchMove, reason: string, options: Options = {}): Promise<void> {
  const { repository, branch, from, to } = move
  if ((await tipOf(repository, branch)) === to) return
  const { checkout, written } = await checkMove(move, options)
  const swap = [...synced, 'update-ref', '--create-reflog', '-m', reason, `refs/heads/${branch}`, to, from]
  const switchFiles = async (old: string, next: string): Promise<void> => {
    if (checkout === null) return
    await git(checkout, ['update-index', '-q', '--ignore-submodules', '--refresh'], { ...options, expect: [0, 1] })
    await git(checkout, ['read-tree', '-m', '-u', '--no-recurse-submodules', old, next], options)
  }
  if (checkout && written.length > 0) await stage(checkout, written, options)
  await switchFiles(from, to)
  try {
    // From the checkout, so that its HEAD's reflog has the move too.
    await (checkout ? git(checkout, swap, options) : gitOn(repository, swap, options))
  } catch (error) {
    await switchFiles(to, from)
    throw error
  }
}

/** Throws what `moveBranch` would refuse with, and changes nothing. `written` are the files that it need not write. */
export async function checkMove(
  { repository, branch, from, to }: BranchMove,
  options: Options = {},
): Promise<{ checkout: string | null; written: Incoming[] }> {
  const refuse = (cause: string): PleachError =>
    new PleachError('RefusedError', `Cannot move ${branch}: ${cause} Nothing was changed.`)
  const tip = await tipOf(repository, branch)
  if (tip !== from) throw refuse(tip ? 'it has moved on since.' : 'there is no such branch any more.')
  if (isBeingRebased(repository, branch)) throw refuse('it is being rebased. Finish or abort that first.')
  const checkout = await findCheckoutOf(repository, branch)
  if (checkout === null) return { checkout, written: [] }
  if (!existsSync(checkout)) throw refuse(`its checkout ${checkout} is gone. Run "git worktree prune" first.`)
  const isMerging = await headOf(checkout, 'MERGE_HEAD')
  if (isMerging) throw refuse(`a merge is under way in ${checkout}. Commit or abort it first.`)

  const [notMoved, staged, incoming] = await Promise.all([
    differing(checkout, ['--cached', to], options),
    differing(checkout, ['--cached', from], options),
    listIncoming(checkout, from, to),
  ])
  // Where the index has moved already, whatever is on disk was made from the new version.
  const pending = incoming.filter(({ path }) => notMoved.has(path))
  const occupied = new Set(await findInTheWay(checkout, pending, options))
  const candidates = pending.filter(({ path }) => occupied.has(path) && !staged.has(path))
  const written = await alreadyWritten(checkout, candidates, options)
  const inTheWay = [...occupied.difference(new Set(written.map(({ path }) => path)))]
  if (inTheWay.length === 0) return { checkout, written }
  throw refuse(`that would overwrite ${naming(inTheWay)} in ${checkout}. Commit or move that work first.`)
}

/** Git detaches HEAD for a rebase, so no checkout is listed with the branch. */
function isBeingRebased(repository: string, branch: string): boolean {
  return globSync('{,worktrees/*/}rebase-{merge,apply}/head-name', { cwd: repository }).some(
    (path) => readFileSync(join(repository, path), 'utf8').trim() === `refs/heads/${branch}`,
  )
}

/** Git writes its index after the files, so a move that was cut short leaves some that look like uncommitted work. */
async function alreadyWritten(checkout: string, files: readonly Incoming[], options: Options): Promise<Incoming[]> {
  if (files.length === 0) return []
  const { stdout } = await git(checkout, ['rev-parse', '--absolute-git-dir'])
  const different = await withSpareIndex(stdout.trim(), async (index) => {
    const apart = { env: { ...options.env, GIT_INDEX_FILE: index } }
    await stage(checkout, files, apart)
    return differing(checkout, [], apart)
  })
  const gone = await differing(checkout, ['--diff-filter=D'], options)
  return files.filter(({ path, status }) => (status === 'D' ? gone.has(path) : !different.has(path)))
}

async function stage(checkout: string, files: readonly Incoming[], options: Options): Promise<void> {
  const input = files.map(({ mode, object, path }) => `${mode} ${object}\t${path}\0`).join('')
  await git(checkout, ['update-index', '-z', '--index-info'], { ...options, input })
}

async function differing(checkout: string, args: readonly string[], options: Options): Promise<Set<string>> {
  const flags = ['--name-only', '-z', '--no-renames', '--ignore-submodules=dirty']
  const { stdout } = await git(checkout, ['-c', 'diff.autoRefreshIndex=true', 'diff', ...flags, ...args, '--'], options)
  return new Set(stdout.split('\0'))
}
