import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { PleachError } from '../../shared/errors.ts'
import { findInTheWay, listIncoming, naming } from '../git/in-the-way.ts'
import { isAncestor } from '../git/refs.ts'
import { statsOf } from '../system/stats.ts'
import type { Base } from './base.ts'
import { gitAsUser, gitPath, type Checkout } from './checkout.ts'
import { listConflicts, needsChoice } from './conflicts.ts'
import { trialMerge } from './trial-merge.ts'
import { isMerging, listUncommitted, saveTrackedFiles } from './uncommitted.ts'
import { hooksChangedBy } from './withheld.ts'

/** Merges the base into a checkout, as its only writer. Conflicts wait for a choice at the next commit. */
export async function update(checkout: Checkout, base: Base): Promise<string> {
  const { branch, directory, repository, env } = checkout
  const action = `bring ${base.name} into ${branch}`
  const refuse = (cause: string): PleachError => new PleachError('RefusedError', `Cannot ${action}: ${cause}`)
  if (await isMerging(checkout)) throw refuse('a merge is under way. Commit or abort it first.')
  if (base.behind === 0) return `${branch} already has all of ${base.name}.`
  const { tree, conflicts, merged } = await trialMerge(checkout, base)
  const inTheWay = await findInTheWay(directory, await listIncoming(directory, base.tip, tree), { env })
  if (inTheWay.length > 0) {
    throw refuse(`it would overwrite ${naming(inTheWay)}. Commit or move that work first. Nothing was changed.`)
  }
  const staged = (await listUncommitted(checkout)).filter((file) => file.staged).map(({ path }) => path)
  if (staged.length > 0 && !(await isAncestor(repository, base.tip, base.commit))) {
    throw refuse(`commit or unstage ${naming(staged)} first.`)
  }

  const newHooks = await hooksChangedBy(checkout, tree)
  const options = { hooks: newHooks === null }

  // Git is not interrupted from here on, or it would leave the files half merged.
  checkout.signal?.throwIfAborted()
  const failure = `Git could not ${action}`
  const message = `--message=Merge branch '${base.name}' into ${branch}`
  const standsIn = merged !== base.commit
  const how = standsIn ? ['--no-ff', '--no-commit'] : ['--ff', '--commit']
  try {
    await gitAsUser(checkout, failure, ['merge', ...how, '--no-squash', '--no-autostash', message, merged], options)
  } catch (error) {
    if (conflicts.length === 0 || !(await isMerging(checkout))) throw error
  }
  if (standsIn) await writeFile(await gitPath(checkout, 'MERGE_HEAD'), `${base.commit}\n`)
  if (conflicts.length > 0) {
    const waiting = (await listConflicts(checkout)).filter(needsChoice).map(({ path }) => path)
    for (const path of waiting) await nameSides(join(directory, path), merged, `${branch}`, base.name)
    return `${base.name} conflicts in ${naming(conflicts)}. Choose for each file and commit, or abort the update.`
  }
  if (standsIn) await gitAsUser(checkout, failure, ['commit', '--quiet', message], options)
  return `Brought ${base.name} into ${branch}.${newHooks ? ` ${newHooks}` : ''}`
}

/** Git labels its markers with HEAD and a commit's id. */
async function nameSides(file: string, merged: string, ours: string, theirs: string): Promise<void> {
  if (!(await statsOf(file))?.isFile()) return
  const asBytes = (name: string): string => Buffer.from(name).toString('latin1')
  const hunk = new RegExp(`^(<{7,} )HEAD((?:(?!^<{7})[^])*?^>{7,} )${merged}`, 'gm')
  const text = await readFile(file, 'latin1')
  if (!text.includes(merged)) return
  const named = text.replace(hunk, (_, open: string, body: string) => open + asBytes(ours) + body + asBytes(theirs))
  await writeFile(file, named, 'latin1')
}

/** Gives up a merge, as the checkout's only writer. Git drops the edits made since, so those are saved first. */
export async function abortUpdate(checkout: Checkout): Promise<string> {
  if (!(await isMerging(checkout))) {
    throw new PleachError('NothingToDoError', `No merge is under way in ${checkout.directory}.`)
  }
  const saved = await saveTrackedFiles(checkout, 'aborting its update')
  await gitAsUser(checkout, 'Git could not abort the merge', ['merge', '--abort'])
  return `${checkout.branch} is as it was before the update. ${saved}`
}
