import { readFile, writeFile } from 'node:fs/promises'
import { messageOf, PleachError } from '../../shared/errors.ts'
import type { Db } from '../db/database.ts'
import { refsOf } from '../git/base-branch.ts'
import { naming } from '../git/in-the-way.ts'
import { checkMove, findCheckoutOf, type BranchMove } from '../git/move-branch.ts'
import { handOverSubmoduleCommits } from '../git/submodule-commits.ts'
import { skippedFor } from '../git/withheld.ts'
import { writeInCheckoutOf } from '../operations/effects/landing.ts'
import { land } from '../operations/kinds/land.ts'
import type { Operations } from '../operations/run.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import { unlanded, type Base } from './base.ts'
import { gitAsUser, gitIn, gitPath, requireBranch, setting, type Checkout } from './checkout.ts'
import { trialMerge } from './trial-merge.ts'
import { listUncommitted } from './uncommitted.ts'

type Method = 'merge' | 'squash'

/** The base's checkout is held throughout, so that what a hook writes there is not taken for a turn's. */
export function landOnBase(
  needs: { db: Db; workspaces: Workspaces; operations: Operations },
  checkout: Checkout,
  base: Base,
  method: Method,
): Promise<{ text: string; operationId: string }> {
  const { workspaceId, repository, env } = checkout
  return writeInCheckoutOf(needs, { repository, branch: base.name }, {}, async (lease) => {
    const move = await prepareLanding(checkout, base, method)
    await handOverSubmoduleCommits(repository, checkout.directory)
    const what = { workspaceId, branch: requireBranch(checkout), tip: base.tip }
    const effect = { type: 'landing', ...what, base: base.name, from: move.from, to: move.to } as const
    const operationId = await land(needs.db, needs.operations, effect, { env, lease })
    return { text: await afterLanding(checkout, move), operationId }
  })
}

/**
 * Makes the commit that a landing moves the base to, inside the repository: `git merge` would refuse the user's staged
 * work, and `git merge --squash` would mix with it.
 */
async function prepareLanding(checkout: Checkout, base: Base, method: Method): Promise<BranchMove> {
  const { branch, repository, env } = checkout
  const { tree, conflicts } = await trialMerge(checkout, base)
  if (conflicts.length > 0) {
    throw new PleachError(
      'RefusedError',
      `Cannot land ${branch} on ${base.name}: they conflict in ${naming(conflicts)}. Update from ${base.name} and resolve that first. Nothing was changed.`,
    )
  }
  if (tree === (await gitIn(checkout, ['rev-parse', `${base.commit}^{tree}`])).stdout.trim()) {
    throw new PleachError('NothingToDoError', `${base.name} already has all that is committed on ${branch}.`)
  }
  if (!base.local) await gitIn(checkout, ['branch', '--quiet', '--', base.name, ...refsOf(base).slice(1)])
  const move = { repository, branch: base.name, from: base.local ?? base.commit }
  // Before the user's hook runs, or their key is asked to sign.
  await checkMove({ ...move, to: tree }, { env })
  const isForward = method === 'merge' && base.behind === 0
  const to = isForward ? base.tip : await commitResult(checkout, base, tree, method)
  // The last moment to cancel: moving the base is not interrupted, or its checkout would be left half written.
  checkout.signal?.throwIfAborted()
  return { ...move, to }
}

/** Runs the `post-merge` hook in the base's checkout, as git would have, and answers with the landing's report. */
async function afterLanding(checkout: Checkout, move: BranchMove): Promise<string> {
  const report = [`Landed ${checkout.branch} on ${move.branch}.`]
  const left = (await listUncommitted(checkout)).map(({ path }) => path)
  if (left.length > 0) report.push(`Not committed, so not landed: ${naming(left)}.`)
  const directory = await findCheckoutOf(move.repository, move.branch)
  if (directory !== null) {
    const target = { ...checkout, directory }
    await gitIn(target, ['update-ref', 'ORIG_HEAD', move.from])
    const hook = ['hook', 'run', '--ignore-missing', 'post-merge', '--', '0']
    const skipped = await skippedFor('post-merge', directory, checkout.env)
    if (skipped) report.push(skipped)
    await gitAsUser(target, 'Its post-merge hook failed', hook).catch((error: unknown) => report.push(messageOf(error)))
  }
  return report.join(' ')
}

async function commitResult(checkout: Checkout, base: Base, tree: string, method: Method): Promise<string> {
  const { signal } = checkout
  const failure = 'Git did not make the commit'
  const draft =
    method === 'merge' ? `Merge branch '${checkout.branch}' into ${base.name}` : await squashMessage(checkout, base)
  // `commit-tree` runs no hook and ignores commit.gpgSign, so both are asked for.
  const messageFile = await gitPath(checkout, 'COMMIT_EDITMSG')
  await writeFile(messageFile, `${draft}\n`)
  await gitAsUser(checkout, failure, ['hook', 'run', '--ignore-missing', 'commit-msg', '--', messageFile], { signal })
  const signing = (await setting(checkout, 'commit.gpgSign', 'bool')) === 'true' ? ['--gpg-sign'] : []
  const parents = ['-p', base.commit, ...(method === 'merge' ? ['-p', base.tip] : [])]
  const input = await readFile(messageFile)
  return gitAsUser(checkout, failure, ['commit-tree', ...signing, ...parents, tree], { input, signal })
}

/** The messages of the commits that land, oldest first, so the first one's subject leads. */
async function squashMessage(checkout: Checkout, base: Base): Promise<string> {
  const args = ['log', '--reverse', '--no-merges', '--no-show-signature', '--format=%B', ...unlanded(base)]
  return (await gitIn(checkout, args)).stdout.trim() || `Squash branch '${checkout.branch}'`
}
