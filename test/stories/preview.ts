import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import type { Outcome } from '../../shared/sessions.ts'
import { checkDisk } from './checks.ts'
import { changesBetween, type Changes, type Choice, type Folder, isIgnored } from './folder.ts'
import type { Branch } from './model.ts'
import { filesIn } from './stage.ts'
import type { World } from './world.ts'

export interface Manner {
  readonly choice: Choice
  /** The user edits a file while the preview is open. */
  readonly meddles: boolean
}

export interface Confirmed {
  readonly outcome: Outcome
  readonly conflicts: readonly string[]
  readonly choice: Choice
  /** The blobs that taking each conflict's other side writes. */
  readonly offered: ReadonlyMap<string, string | null>
}

type Request = (options: { dryRun?: boolean; plan?: string; resolve?: Choice }) => Promise<Outcome>

function blobOf(text: string | undefined): string | null {
  return text === undefined ? null : createHash('sha1').update(`blob ${text.length}\0${text}`).digest('hex')
}

function shownBy({ files, conflicts }: Outcome): unknown {
  return [files, conflicts.map(({ path, ours, theirs }) => ({ path, ours, theirs }))]
}

/**
 * Previews a request and confirms it, as the window does. Only the confirmation may write, and only what was shown.
 * `source` is the other folder that the plan reads.
 */
export async function confirm(
  world: World,
  branch: Branch,
  { choice, meddles }: Manner,
  request: Request,
  source?: Folder,
): Promise<Confirmed> {
  world.concerned.add(branch)
  let preview = await request({ dryRun: true })
  const folder = source ?? branch.folder
  if (meddles && folder.directory) {
    const path = (source ? undefined : preview.files[0]?.path) ?? `${world.newName('hand')}.txt`
    world.told.push(`  with the preview open, write ${path} by hand${source ? ' in the source' : ''}`)
    world.editByHand(folder, path, `${world.newName('edit')}\n`)
    const renewed = await request({ dryRun: true })
    if (!isDeepStrictEqual(shownBy(renewed), shownBy(preview))) {
      const stale = await request({ plan: preview.plan, resolve: choice })
      assert.equal(stale.status, 'stale', 'The answer to a plan that has changed')
      assert.deepEqual(
        [stale.id, stale.plan, shownBy(stale)],
        [null, renewed.plan, shownBy(renewed)],
        'The new preview',
      )
    }
    preview = renewed
  }
  const conflicts = preview.conflicts.map(({ path }) => path)
  if (conflicts.length > 0) {
    world.told.push(`  ${choice} in ${conflicts.join(', ')}`)
    assert.equal((await request({ plan: preview.plan })).status, 'conflict', 'The answer to a conflict with no choice')
  }
  checkDisk(world)

  const before = new Map(branch.folder.files)
  const apply = (plan: string) => request({ plan, ...(conflicts.length > 0 && { resolve: choice }) })
  let outcome = await apply(preview.plan)
  // The worktree that a merge makes for its target has ignored files of its own, so others may be on offer.
  if (
    source &&
    !branch.folder.directory &&
    outcome.status === 'stale' &&
    outcome.skipped.length !== preview.skipped.length
  ) {
    assert.deepEqual(shownBy(outcome), shownBy(preview), 'The new preview')
    outcome = await apply(outcome.plan)
  }
  assert.equal(outcome.status, 'applied', 'The answer to the plan that was shown')
  // A merge names the ignored files that it leaves.
  const skipped = outcome.skipped.filter(({ path }) => !(source && isIgnored(path)))
  assert.deepEqual(skipped, [], 'What was skipped')
  if (branch.folder.directory && !isOnWorktree(outcome)) {
    const written = changesBetween(before, filesIn(branch.folder.directory))
    const shown = new Map(preview.files.map(({ path, after }) => [path, after?.blob ?? null]))
    for (const { path, theirs } of preview.conflicts)
      if (choice === 'take') shown.set(path, theirs?.blob ?? null)
      else shown.delete(path)
    assert.deepEqual(
      Object.fromEntries([...written].map(([path, [, after]]) => [path, blobOf(after)])),
      Object.fromEntries(shown),
      'What was written, against what was shown',
    )
  }
  const offered = new Map(preview.conflicts.map(({ path, theirs }) => [path, theirs?.blob ?? null]))
  return { outcome, conflicts, choice, offered }
}

/** What the user chose, and for which files. */
export type Settlement = Pick<Confirmed, 'choice' | 'conflicts' | 'offered'>

/** Makes `steps` in turn. A conflict, which only a file that others have written too may have, is settled as a whole. */
export function followSteps(
  world: World,
  { folder }: Branch,
  steps: Changes[],
  { choice, conflicts, offered }: Settlement,
): Changes {
  const start = new Map(folder.files)
  const end = folder.copy()
  const clashing = withoutRoundTrips(steps).flatMap((changes) => {
    const paths = end.conflictsWith(changes)
    end.apply(changes, 'take')
    return paths
  })
  for (const path of conflicts)
    assert(clashing.includes(path) || world.disturbed.has(path), `${path} conflicts, though only Pleach has written it`)
  for (const [path, [, text]] of changesBetween(start, end.files)) {
    // A file that is gone may stay so, which overwrites nothing.
    if (clashing.includes(path) && !conflicts.includes(path) && !start.has(path)) continue
    assert(conflicts.includes(path) || !clashing.includes(path), `${path} is overwritten without a conflict`)
    if (!conflicts.includes(path)) folder.write(path, text)
  }
  // A turn's file that was edited on the way may be offered as that edit, or as it was before or after the turn.
  for (const [path, blob] of choice === 'take' ? offered : []) {
    // Reverts and restores that cancel out are no steps, but a rewind past them offers what they overwrote.
    const overwritten = steps.some((changes) => changes.has(path)) ? [] : world.handWritten
    const asItsTurnWrote = path.replace(/\.txt$/, '\n')
    const text = [undefined, end.files.get(path), asItsTurnWrote, ...overwritten].find((each) => blobOf(each) === blob)
    assert.equal(blob, blobOf(text), `What the conflict in ${path} offers`)
    folder.write(path, text)
  }
  return changesBetween(start, folder.files)
}

/** A file that the steps would leave as they found it is none of their business, whatever has become of it. */
function withoutRoundTrips(steps: Changes[]): Changes[] {
  const returns = (path: string): boolean => {
    const trip = steps.flatMap((changes) => (changes.has(path) ? [changes.get(path)!] : []))
    return trip.every(([, after], index) => after === trip[(index + 1) % trip.length]![0])
  }
  return steps.map((changes) => new Map([...changes].filter(([path]) => !returns(path))))
}

/** An operation on a worktree as a whole has no commit, so its id is its own. */
function isOnWorktree({ id, parentIds }: Outcome): boolean {
  return id !== null && parentIds.length === 0
}
