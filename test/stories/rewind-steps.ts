import assert from 'node:assert/strict'
import { pickWork, type Dice } from './dice.ts'
import { changesBetween, inverse, type Changes } from './folder.ts'
import { filesAfter, followMerges } from './mark-steps.ts'
import { inForce, isReverted, moveTo, nextChanges, type Branch, type Place, type Work } from './model.ts'
import { confirm, followSteps, type Settlement } from './preview.ts'
import { send } from './turn-steps.ts'
import type { World } from './world.ts'

/** Where a rewind, its undo or its redo has put a branch, and what it wrote to get there. */
interface Arrival extends Place {
  readonly written: Changes
}

async function followJump(world: World, branch: Branch, steps: Changes[], settlement: Settlement): Promise<Changes> {
  for (const path of steps.flatMap((changes) => [...changes.keys()])) world.doubts.unsettled.add(path)
  for (const path of world.disturbed) world.doubts.undated.add(path)
  const start = new Map(branch.folder.files)
  followSteps(world, branch, steps, settlement)
  for (const path of world.doubts.found) branch.folder.write(path, (await filesAfter(world, branch)).get(path))
  return changesBetween(start, branch.folder.files)
}

/** Moves a branch to another line, and expects what leaves it to stay on some branch. */
async function followMove(
  world: World,
  branch: Branch,
  to: Place,
  last: Arrival | null,
  settlement: Settlement,
): Promise<Arrival> {
  const { line, marks, sessionId, recorded } = branch
  // What has happened since the last move goes first, newest first. Taking that move back does the rest.
  const leaving = line.filter((work) => !to.line.includes(work))
  // A merge that brought a work's revert leaves too, and would take the revert with it.
  const comesBack = (work: Work): boolean => isReverted(branch, work) && branch.marks.get(work)!.byMerge
  const since = leaving.filter(
    (work) => (!isReverted(branch, work) || comesBack(work)) !== (last !== null && inForce(last).includes(work)),
  )
  const steps = [
    ...since.toReversed().map((work) => (comesBack(work) ? inverse(work.changes) : nextChanges(branch, work))),
    ...(last ? [inverse(last.written)] : []),
  ]
  for (const path of leaving.flatMap(({ changes }) => [...changes.keys()])) world.doubts.unsettled.add(path)
  // A revert that the jump carries is newer than what the two lines share.
  for (const work of to.line.filter((each) => isReverted(branch, each)))
    for (const path of work.changes.keys()) world.doubts.unsettled.add(path)
  const written = await followJump(world, branch, steps, settlement)
  moveTo(branch, to)
  for (const [path, { by }] of branch.owed)
    if (by.line.every((work) => to.line.includes(work))) branch.owed.delete(path)
  branch.standing = 'open'

  const { branches } = await world.api.sessions.get({ sessionId })
  // A branch that was set aside goes when its line is taken up again.
  const hasRejoined = (each: Branch): boolean =>
    each.kind === 'rewound' &&
    each.sessionId === sessionId &&
    !branches.some(({ id }) => id === each.id) &&
    each.line.every((work) => branch.line.includes(work))
  world.branches = world.branches.filter((each) => !hasRejoined(each))
  const fresh = branches.find(({ id, kind }) => kind === 'rewound' && !world.branches.some((each) => each.id === id))
  if (fresh) {
    const name = world.newName('aside')
    world.told.push(`  which sets aside ${name}`)
    const folder = recorded.copy()
    const aside = world.addBranch({
      id: fresh.id,
      name,
      sessionId,
      kind: 'rewound',
      parent: branch,
      folder,
      line,
      marks,
    })
    world.owe(
      branch,
      aside,
      steps.flatMap((changes) => [...changes.keys()]),
    )
  }
  for (const work of line)
    assert(
      world.branches.some((each) => each.line.includes(work)),
      `No branch has ${work.name}`,
    )
  await followMerges(world, branch, [...new Set(line).symmetricDifference(new Set(branch.line))])
  return { line: branch.line, marks: branch.marks, written }
}

async function rewindTo(world: World, branch: Branch, id: string, kept: number, dice: Dice): Promise<void> {
  const confirmed = await confirm(world, branch, dice, (options) =>
    world.api.operations.rewind({ id, branchId: branch.id, ...options }),
  )
  const target = branch.line.slice(0, kept)
  // Where the next undo or redo leads: to where the branch stood before the last.
  let other: Place = { line: target, marks: branch.marks }
  let arrival: Arrival | null = null
  let isDone = false
  const follow = async (settlement: Settlement): Promise<void> => {
    const to = other
    other = { line: branch.line, marks: branch.marks }
    isDone = !isDone
    arrival = await followMove(world, branch, to, arrival, settlement)
  }
  await follow(confirmed)
  world.record({
    id: confirmed.outcome.operationId!,
    name: `the rewind to ${target.at(-1)?.name ?? 'the start'}`,
    branch,
    next: () => (!arrival!.line.every((work) => branch.line.includes(work)) ? null : isDone ? 'undo' : 'redo'),
    follow,
  })
}

/** With only reverts and restores to go past, a rewind takes those back. */
async function rewindToLast(world: World, branch: Branch, last: Work, dice: Dice): Promise<void> {
  const confirmed = await confirm(world, branch, dice, (options) =>
    world.api.operations.rewind({ id: last.id, branchId: branch.id, ...options }),
  )
  const changed = branch.line.filter((work) => isReverted(branch, work) !== isReverted(last.end, work))
  const latestFirst = [...branch.marks.keys()].toReversed().filter((work) => changed.includes(work))
  await followJump(
    world,
    branch,
    latestFirst.map((work) => nextChanges(branch, work)),
    confirmed,
  )
  branch.marks = last.end.marks
  branch.standing = 'open'
  world.latest.delete(branch)
  await followMerges(world, branch, changed)
}

export async function rewind(world: World, dice: Dice): Promise<void> {
  const [branch, work] = pickWork(world.branches, dice, (each, { id }) => id !== each.headId)
  if (!work) return
  world.tell(branch, `rewind to ${work.name}`)
  if (work === branch.line.at(-1)) await rewindToLast(world, branch, work, dice)
  else await rewindTo(world, branch, work.id, branch.line.indexOf(work) + 1, dice)
}

export async function retry(world: World, dice: Dice): Promise<void> {
  const [branch, work] = pickWork(world.branches, dice, (_, { sources }) => sources.length === 0)
  if (!work) return
  world.tell(branch, `rewind to retry ${work.name}`)
  const { parentIds } = await world.api.commits.get({ id: work.id })
  await rewindTo(world, branch, parentIds[0]!, branch.line.indexOf(work), dice)
  await send(world, branch)
}
