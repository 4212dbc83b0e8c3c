import assert from 'node:assert/strict'
import { findWorktrees } from './checks.ts'
import { isOnDisk, pick, pickWork, type Dice } from './dice.ts'
import { changesBetween, inverse } from './folder.ts'
import { addWork, isReverted, mergeFiles, nextChanges, setMark, type Branch, type Work } from './model.ts'
import { confirm, followSteps, type Confirmed } from './preview.ts'
import { filesIn } from './stage.ts'
import type { World } from './world.ts'

/** Logs the operation that has just given `work` its present mark. Its undo and redo change that mark. */
export function recordMark(world: World, branch: Branch, work: Work, id: string, name: string): void {
  const reverts = isReverted(branch, work)
  world.record({
    id,
    name,
    branch,
    next: () => (!branch.line.includes(work) ? null : isReverted(branch, work) === reverts ? 'undo' : 'redo'),
    follow: (confirmed) => followMark(world, branch, work, confirmed),
  })
}

/** What writes nothing makes no commit, and leaves the mark as it is. */
async function followMark(world: World, branch: Branch, work: Work, confirmed: Confirmed): Promise<void> {
  const { outcome } = confirmed
  const written = followSteps(world, branch, [nextChanges(branch, work)], confirmed)
  const reverted = !isReverted(branch, work)
  // A merge also brings context, and a restore may find its file back already. Either still has a mark to put right.
  if (written.size > 0 || (reverted && work.sources.length === 0))
    assert.equal(
      outcome.id !== null,
      written.size > 0,
      `Whether there is a commit, with ${written.size} files to write`,
    )
  if (outcome.id === null) return
  if (reverted && work.sources.length > 0) for (const path of work.changes.keys()) world.doubts.unsettled.add(path)
  if (written.size === 0 && !reverted) for (const path of work.changes.keys()) world.doubts.found.add(path)
  // What a restore found there already is the work's all the same.
  setMark(branch, work, reverted, written.size === 0 && !reverted ? work.changes : written)
  branch.standing = 'open'
  if (work.sources.length === 0) return
  if (reverted) for (const source of work.sources) world.owe(branch, source, [...written.keys()])
  await followMerges(world, branch, [work])
}

/**
 * Merges that come or go may close or reopen their branches, and bring or take the reverts that were made there.
 * A turn's mark may change in that way only to agree with its file.
 */
export async function followMerges(
  world: World,
  branch: Branch,
  merges: readonly Pick<Work, 'sources' | 'indirect'>[],
): Promise<void> {
  if (merges.every(({ sources }) => sources.length === 0)) return
  const release = ({ sources, indirect = [] }: Pick<Work, 'sources' | 'indirect'>): void => {
    for (const source of [...sources, ...indirect].filter((each) => each !== branch && each.kind === 'sub-agent')) {
      world.concerned.add(source)
      source.standing = null
    }
  }
  merges.forEach(release)
  const { revertedIds } = await world.shown(branch)
  for (const work of branch.line) {
    const reverted = revertedIds.includes(work.id)
    if (reverted === isReverted(branch, work) || merges.includes(work)) continue
    const path = `${work.name}.txt`
    if (work.sources.length === 0)
      assert.notEqual(
        branch.folder.files.get(path),
        reverted ? `${work.name}\n` : undefined,
        `${work.name} is marked against its file`,
      )
    // A mark that comes from a source is taken back as it would be there.
    const giver = merges.flatMap(({ sources }) => sources).find((it) => it.marks.get(work)?.reverted === reverted)
    const written = giver ? inverse(nextChanges(giver, work)) : reverted ? inverse(work.changes) : work.changes
    setMark(branch, work, reverted, written, true)
    release(work)
  }
}

async function changeMark(world: World, dice: Dice, verb: 'revert' | 'restore'): Promise<void> {
  const [branch, work] = pickWork(world.branches, dice, (each, work) => isReverted(each, work) === (verb === 'restore'))
  if (!work) return
  world.tell(branch, `${verb} ${work.name}`)
  const confirmed = await confirm(world, branch, dice, (options) =>
    world.api.operations[verb]({ id: work.id, branchId: branch.id, ...options }),
  )
  await followMark(world, branch, work, confirmed)
  const { outcome } = confirmed
  if (outcome.id) recordMark(world, branch, work, outcome.operationId!, `the ${verb} of ${work.name}`)
}

export const revert = (world: World, dice: Dice): Promise<void> => changeMark(world, dice, 'revert')

export const restore = (world: World, dice: Dice): Promise<void> => changeMark(world, dice, 'restore')

function descendsFrom({ parent }: Branch, ancestor: Branch): boolean {
  return parent !== null && (parent === ancestor || descendsFrom(parent, ancestor))
}

export async function merge(world: World, dice: Dice): Promise<void> {
  const othersOf = (branch: Branch): Branch[] =>
    world.branches.filter((other) => other !== branch && other.sessionId === branch.sessionId)
  const source = pick(
    world.branches.filter((branch) => othersOf(branch).length > 0),
    dice.first,
  )
  if (!source) return
  const into = pick(othersOf(source).toReversed(), dice.second)!
  const name = world.newName('merge')
  world.tell(into, `merge ${source.name}, as ${name}`)
  const { env } = world.stage
  const { outcome, conflicts } = await confirm(
    world,
    into,
    dice,
    (options) => world.api.operations.merge({ into: into.id, branches: [source.id], env, ...options }),
    source.folder,
  )
  const retires = outcome.id !== null && source.kind === 'sub-agent' && !descendsFrom(into, source)
  if (retires) world.concerned.add(source)
  const before = into.folder.copy()
  const seen = await filesAfter(world, into)
  for (const path of conflicts) {
    if (world.doubts.undated.has(path)) world.doubts.unsettled.add(path)
    world.disturbed.add(path)
  }
  mergeFiles(into, source, world.doubts, seen)
  const changes = changesBetween(before.files, into.folder.files)
  if (outcome.id === null) {
    into.folder.writes = before.writes
    return assert.deepEqual([...changes.keys()], [], 'What a merge with no commit should have brought')
  }

  const indirect = source.line.flatMap((work) => [...work.sources, ...(work.indirect ?? [])])
  const merged = { id: outcome.id, name, changes, sources: [source], indirect }
  await followMerges(world, into, [merged])
  for (const turn of into.line.filter((work) => source.line.includes(work) && work.sources.length === 0)) {
    const change = changes.get(`${turn.name}.txt`)
    if (change && isReverted(source, turn) === (change[1] === undefined) && change.includes(undefined))
      assert.equal(
        isReverted(into, turn),
        isReverted(source, turn),
        `Whether ${turn.name} is reverted, as in the source`,
      )
  }
  recordMark(world, into, addWork(into, merged), outcome.operationId!, name)
  into.standing = 'open'
  source.recorded = source.folder.copy()
  if (!retires) return
  source.standing = 'merged'
  await findWorktrees(world)
  assert(!isOnDisk(source), `${source.name} still has its worktree`)
}

/** A merge into a branch without a worktree gives it one, unless it comes to nothing. */
export async function filesAfter(world: World, branch: Branch): Promise<ReadonlyMap<string, string>> {
  const directory = branch.folder.directory ?? (await world.directoryOf(await world.shown(branch)))
  return directory ? filesIn(directory) : branch.folder.files
}
