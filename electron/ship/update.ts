import { copyFile, rm } from 'node:fs/promises'
import { PleachError } from '../../shared/errors.ts'
import { pleachIdentity, synced } from '../git/refs.ts'
import { newId } from '../system/ids.ts'
import { requireBase } from './base.ts'
import { gitAsUser, gitIn, gitPath, type Checkout } from './checkout.ts'
import { asOnlyWriter, protectUncommitted, trialMerge, type ShipContext } from './incoming.ts'
import { isMerging, listUncommitted, naming } from './uncommitted.ts'

/** Merges the base branch into a checkout. Conflicts are left in the files, for the user or an agent to resolve. */
export function update(ctx: ShipContext, checkout: Checkout): Promise<string> {
  return asOnlyWriter(ctx, checkout, async () => {
    const base = await requireBase(checkout)
    const action = `bring ${base.name} into ${checkout.branch}`
    if (await isMerging(checkout)) {
      throw new PleachError('RefusedError', `Cannot ${action}: a merge is under way. Commit or abort it first.`)
    }
    if (base.behind === 0) return `${checkout.branch} already has all of ${base.name}.`
    const { tree, conflicts } = await trialMerge(checkout, 'HEAD', base.commit)
    await protectUncommitted(checkout, tree, action)
    const staged = (await listUncommitted(checkout)).filter((file) => file.staged).map(({ path }) => path)
    if (base.ahead > 0 && staged.length > 0) {
      throw new PleachError('RefusedError', `Cannot ${action}: commit or unstage ${naming(staged)} first.`)
    }

    // Git is not interrupted from here on, or it would leave the files half merged.
    checkout.signal?.throwIfAborted()
    const message = `--message=Merge branch '${base.name}' into ${checkout.branch}`
    try {
      await gitAsUser(checkout, `Git could not ${action}`, ['merge', '--ff', '--no-autostash', message, base.commit])
    } catch (error) {
      if (conflicts.length === 0 || !(await isMerging(checkout))) throw error
      return `${base.name} conflicts in ${naming(conflicts)}. Resolve the markers and commit, or abort the update.`
    }
    return `Brought ${base.name} into ${checkout.branch}.`
  })
}

/** Gives up a merge. Git drops the edits made to its files since, so those are saved first. */
export function abortUpdate(ctx: ShipContext, checkout: Checkout): Promise<string> {
  return asOnlyWriter(ctx, checkout, async () => {
    if (!(await isMerging(checkout))) {
      throw new PleachError('NothingToDoError', `No merge is under way in ${checkout.directory}.`)
    }
    const saved = await saveTrackedFiles(checkout)
    await gitAsUser(checkout, 'Git could not abort the merge', ['merge', '--abort'])
    return `${checkout.branch} is as it was before the update. To get a file back as you left it: git restore --source=${saved} -- FILE`
  })
}

/** Commits the tracked files as they are on disk, on no branch, and answers with the commit's short id. */
async function saveTrackedFiles(checkout: Checkout): Promise<string> {
  const index = await gitPath(checkout, 'index')
  const copy = `${index}-pleach-${newId()}`
  const options = { env: { ...checkout.env, ...pleachIdentity, GIT_INDEX_FILE: copy } }
  const run = async (...args: string[]): Promise<string> =>
    (await gitIn(checkout, [...synced, ...args], options)).stdout.trim()
  await copyFile(index, copy)
  try {
    await run('add', '--update')
    const message = `Save ${checkout.branch ?? 'HEAD'} before aborting its update`
    const commit = await run('commit-tree', '--no-gpg-sign', '-m', message, '-p', 'HEAD', await run('write-tree'))
    // The ref keeps the latest, and its reflog the earlier ones.
    await run('update-ref', '--create-reflog', '-m', message, 'refs/pleach/aborted', commit)
    return await run('rev-parse', '--short', commit)
  } finally {
    await rm(copy, { force: true })
  }
}
