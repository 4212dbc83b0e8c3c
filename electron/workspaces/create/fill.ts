import { existsSync } from 'node:fs'
import { mkdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import { resetHard } from '../../git/checkout.ts'
import { keysIn, shareKeys } from '../../git/crypt.ts'
import { readConfig } from '../../git/refs.ts'
import { git, type GitOptions } from '../../git/run.ts'
import { hasSubmodules, updateSubmodules } from '../../git/submodules.ts'
import { skippedFor } from '../../git/withheld.ts'
import { checkout } from '../../snapshots/checkout.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { unlessAborted } from '../../system/abort.ts'
import { aloneIn } from '../../system/locks.ts'
import { ownTurn } from '../../system/own-turn.ts'
import type { Task } from '../tasks.ts'
import type { Workspace } from '../workspace.ts'
import { runHookConfined } from './confined-hook.ts'
import { copyIncluded, type Included } from './include.ts'
import { submodulesAsIn } from './inherited-submodules.ts'
import type { Spares } from './spares.ts'

export interface Filling {
  readonly repository: string
  readonly commit: string
  readonly env: Record<string, string>
  /** The search for included files, which is under way. */
  readonly included: Promise<Included>
  /** For a branch of another workspace, that workspace and the files that it is to hold. */
  readonly from?: { readonly parent: Workspace; readonly snapshot: SnapshotId }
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
  const { repository, commit, env, from } = filling
  const { directory } = workspace.record
  const { signal } = task
  task.step('Checking out files')
  await workspace.claimPorts()
  await aloneIn(repository, () => shareKeys(repository, directory))
  const isDone = await spares.take(workspace.record, repository, commit, { env, signal })
  if (!isDone) await checkOutCommit(directory, commit, { env, signal })
  const warnings = [await lfsWarning(repository, directory), await noticeLock(repository, directory)]
  if (hasSubmodules(directory)) task.step('Checking out submodules')
  const pick = from && submodulesAsIn(from.parent, from.snapshot)
  const submodules = updateSubmodules(repository, directory, { env, pick, signal })
  await submodules.catch((error: unknown) => warnings.push(warnOfSubmodules(error)))
  task.step('Running the post-checkout hook')
  const limit = AbortSignal.any([signal, AbortSignal.timeout(hookTimeoutMs)])
  if (workspace.origin?.fromAgent) warnings.push(await runHookConfined(workspace, hookArguments(commit), env, limit))
  else warnings.push(await runCheckoutHook(directory, commit, env, signal))
  task.step('Copying files')
  if (from) await checkout(await workspace.tracker(), from.snapshot)
  const included = await unlessAborted(filling.included, signal)
  await ownTurn()
  warnings.push(
    ...(await workspace.copyDependencies({ parent: included.source, ignored: included.ignored, env }, task)),
  )
  await copyIncluded(included, directory, signal)
  await ownTurn()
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

function hookArguments(head: string): string[] {
  return ['hook', 'run', '--ignore-missing', 'post-checkout', '--', '0'.repeat(head.length), head, '1']
}

/** Runs `post-checkout` as `git worktree add` would. Answers with a warning if it fails, or waits for trust. */
export async function runCheckoutHook(
  directory: string,
  head: string,
  env: Record<string, string>,
  signal?: AbortSignal,
): Promise<string | null> {
  try {
    await git(directory, hookArguments(head), { hooks: true, env, signal, timeoutMs: hookTimeoutMs })
    return await skippedFor('post-checkout', directory, env)
  } catch (error) {
    return `The post-checkout hook failed; the files are there all the same. ${messageOf(error)}`
  }
}

/** Whether the checkout asks for a filter that git has not been told of. */
async function lacksFilter(repository: string, directory: string, name: string): Promise<boolean> {
  const attributes = join(directory, '.gitattributes')
  const naming = new RegExp(`^[^#\\n]*\\sfilter=${name}\\b`, 'm')
  if (!existsSync(attributes) || !naming.test(await readFile(attributes, 'utf8'))) return false
  return (await readConfig(repository, `^filter\\.${name}(-.*)?\\.(process|smudge)$`)).length === 0
}

async function lfsWarning(repository: string, directory: string): Promise<string | null> {
  if (!(await lacksFilter(repository, directory, 'lfs'))) return null
  return `git-lfs is not set up, so large files are only pointers. ${installLfs}`
}

/** A clone that was never unlocked has no folder for keys yet. It gets one, so that an unlock puts no key in the worktree's. */
async function noticeLock(repository: string, directory: string): Promise<string | null> {
  if (!(await lacksFilter(repository, directory, 'git-crypt'))) return null
  await mkdir(keysIn(repository), { recursive: true })
  await aloneIn(repository, () => shareKeys(repository, directory))
  return `git-crypt is locked, so its files are encrypted. To read them, run "git-crypt unlock" in the project's checkout, and reset this worktree.`
}
