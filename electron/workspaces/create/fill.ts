import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import { matchesIndex, resetHard } from '../../git/checkout.ts'
import { readConfig } from '../../git/refs.ts'
import { git, type GitOptions } from '../../git/run.ts'
import { hasSubmodules, updateSubmodules } from '../../git/submodules.ts'
import { checkout } from '../../snapshots/checkout.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Task } from '../tasks.ts'
import type { Workspace } from '../workspace.ts'
import { copyIncluded, type Included } from './include.ts'
import type { Spares } from './spares.ts'

export interface Filling {
  readonly repository: string
  readonly commit: string
  readonly env: Record<string, string>
  /** The search for included files, which is under way. */
  readonly included: Promise<Included>
  /** For a branch of another workspace, the files that it is to hold. */
  readonly snapshot?: SnapshotId
}

const hookTimeoutMs = 10 * 60_000
const installLfs = 'Install git-lfs and run "git lfs install".'

/** Puts the files into a worktree that git has registered. Answers with warnings. */
export async function fillWorktree(
  spares: Spares,
  workspace: Workspace,
  filling: Filling,
  task: Task,
): Promise<string[]> {
  const { repository, commit, env, snapshot } = filling
  const { directory } = workspace.record
  const { signal } = task
  task.step('Checking out files')
  const isDone =
    (await spares.take(workspace.record, repository, commit)) === commit &&
    (await matchesIndex(directory, { env, signal }))
  if (!isDone) await checkOutCommit(directory, commit, { env, signal })
  const warnings = [await lfsWarning(repository, directory)]
  if (hasSubmodules(directory)) task.step('Checking out submodules')
  // A branch has the submodules that its parent has.
  const submodules = updateSubmodules(repository, directory, { env, init: !snapshot, signal })
  await submodules.catch((error: unknown) => warnings.push(warnOfSubmodules(error)))
  task.step('Running the post-checkout hook')
  warnings.push(await runCheckoutHook(directory, commit, env, signal))
  task.step('Copying files')
  if (snapshot) await checkout(await workspace.tracker(), snapshot)
  await copyIncluded(await unlessAborted(filling.included, signal), directory, signal)
  signal.throwIfAborted()
  return warnings.filter((warning) => warning !== null)
}

async function checkOutCommit(directory: string, commit: string, options: GitOptions): Promise<void> {
  try {
    await resetHard(directory, commit, options)
  } catch (error) {
    if (!/git-lfs.*not found|'lfs' is not a git command/.test(messageOf(error))) throw error
    throw new Error(`its files need git-lfs, which is not on the PATH. ${installLfs}`, { cause: error })
  }
}

/** A submodule that cannot be cloned is a warning: most work does not need it, and the network may be away. */
export function warnOfSubmodules(error: unknown): string {
  return `Some submodules are missing. Run "git submodule update --init --recursive". ${messageOf(error)}`
}

/** Runs `post-checkout` as `git worktree add` would. Answers with a warning if it fails. */
export async function runCheckoutHook(
  directory: string,
  head: string,
  env: Record<string, string>,
  signal?: AbortSignal,
): Promise<string | null> {
  const args = ['hook', 'run', '--ignore-missing', 'post-checkout', '--', '0'.repeat(head.length), head, '1']
  try {
    await git(directory, args, { hooks: true, env, signal, timeoutMs: hookTimeoutMs })
    return null
  } catch (error) {
    return `The post-checkout hook failed; the files are there all the same. ${messageOf(error)}`
  }
}

async function lfsWarning(repository: string, directory: string): Promise<string | null> {
  const attributes = join(directory, '.gitattributes')
  if (!existsSync(attributes) || !/^[^#\n]*\sfilter=lfs\b/m.test(await readFile(attributes, 'utf8'))) return null
  const filters = await readConfig(repository, '^filter\\.lfs\\.(process|smudge)$')
  return filters.length > 0 ? null : `git-lfs is not set up, so large files are only pointers. ${installLfs}`
}
