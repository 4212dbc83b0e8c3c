import { readFile, writeFile } from 'node:fs/promises'
import { PleachError } from '../../shared/errors.ts'
import { listWorktrees } from '../git/worktree-list.ts'
import { requireBase, type Base } from './base.ts'
import { gitAsUser, gitIn, gitPath, setting, type Checkout } from './checkout.ts'
import { asOnlyWriter, protectUncommitted, trialMerge, type ShipContext } from './incoming.ts'
import { listUncommitted, naming } from './uncommitted.ts'

type Method = 'merge' | 'squash'

/**
 * Lands a checkout's commits on its base. The result is made inside the repository and the base fast-forwards to it:
 * `git merge` would refuse the user's staged work, and `git merge --squash` would mix with it.
 */
export async function land(ctx: ShipContext, checkout: Checkout, method: Method): Promise<string> {
  const base = await requireBase(checkout)
  const action = `land ${checkout.branch} on ${base.name}`
  const tip = await revision(checkout, 'HEAD')
  const { tree, conflicts } = await trialMerge(checkout, base.commit, tip)
  if (conflicts.length > 0) {
    throw new PleachError(
      'RefusedError',
      `Cannot ${action}: they conflict in ${naming(conflicts)}. Update from ${base.name} and resolve that first. Nothing was changed.`,
    )
  }
  if (tree === (await revision(checkout, `${base.commit}^{tree}`))) {
    throw new PleachError('NothingToDoError', `${base.name} already has all that is committed on ${checkout.branch}.`)
  }

  async function makeResult(): Promise<string> {
    const isForward = method === 'merge' && base.behind === 0
    const result = isForward ? tip : await commitResult(checkout, { base, tip, tree, method })
    // The last moment to cancel: moving the base is not interrupted, or its checkout would be left half written.
    checkout.signal?.throwIfAborted()
    return result
  }
  const failure = `Git could not ${action}`
  const holder = (await listWorktrees(checkout.repository)).find(({ branch }) => branch === base.name)
  if (holder) {
    const target = { ...checkout, directory: holder.directory, branch: base.name }
    await asOnlyWriter(ctx, target, async () => {
      await protectUncommitted(target, tree, action)
      await gitAsUser(target, failure, ['merge', '--quiet', '--ff-only', '--no-autostash', await makeResult()])
    })
  } else {
    // A fetch moves a branch only forwards, and not while some worktree is rebasing it.
    const refspec = `${await makeResult()}:refs/heads/${base.name}`
    await gitAsUser(checkout, failure, ['fetch', '--no-write-fetch-head', '--no-recurse-submodules', '.', refspec])
  }

  const left = (await listUncommitted(checkout)).map(({ path }) => path)
  const landed = `Landed ${checkout.branch} on ${base.name}.`
  return left.length === 0 ? landed : `${landed} Not committed, so not landed: ${naming(left)}.`
}

async function commitResult(
  checkout: Checkout,
  { base, tip, tree, method }: { base: Base; tip: string; tree: string; method: Method },
): Promise<string> {
  const { signal } = checkout
  const failure = 'Git did not make the commit'
  const draft =
    method === 'merge'
      ? `Merge branch '${checkout.branch}' into ${base.name}`
      : await squashMessage(checkout, base, tip)
  // `commit-tree` runs no hook and ignores commit.gpgSign, so both are asked for.
  const messageFile = await gitPath(checkout, 'COMMIT_EDITMSG')
  await writeFile(messageFile, `${draft}\n`)
  await gitAsUser(checkout, failure, ['hook', 'run', '--ignore-missing', 'commit-msg', '--', messageFile], { signal })
  const signing = (await setting(checkout, 'commit.gpgSign', 'bool')) === 'true' ? ['--gpg-sign'] : []
  const parents = ['-p', base.commit, ...(method === 'merge' ? ['-p', tip] : [])]
  const input = await readFile(messageFile)
  return gitAsUser(checkout, failure, ['commit-tree', ...signing, ...parents, tree], { input, signal })
}

/** The messages of the branch's own commits, oldest first, so the first one's subject leads. */
async function squashMessage(checkout: Checkout, base: Base, tip: string): Promise<string> {
  const args = ['log', '--reverse', '--no-merges', '--no-show-signature', '--format=%B', `${base.commit}..${tip}`, '--']
  return (await gitIn(checkout, args)).stdout.trim() || `Squash branch '${checkout.branch}'`
}

async function revision(checkout: Checkout, name: string): Promise<string> {
  return (await gitIn(checkout, ['rev-parse', '--verify', name])).stdout.trim()
}
