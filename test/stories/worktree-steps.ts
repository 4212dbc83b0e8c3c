import assert from 'node:assert/strict'
import { findWorktrees } from './checks.ts'
import { isOnDisk, pick, type Dice } from './dice.ts'
import { isIgnored } from './folder.ts'
import type { Branch } from './model.ts'
import { filesIn, tipOf } from './stage.ts'
import type { World } from './world.ts'

export function inWorktrees(world: World): Branch[] {
  return world.branches.filter((branch) => isOnDisk(branch) && branch.folder !== world.checkoutFolder)
}

async function expectOnDisk(world: World, branch: Branch, isDue: boolean): Promise<void> {
  world.concerned.add(branch)
  await findWorktrees(world)
  assert.equal(isOnDisk(branch), isDue, `Whether ${branch.name} has a worktree`)
}

/** Follows an operation that takes a worktree away or brings it back, with `standing` as it must be while it is away. */
async function recordPresence(
  world: World,
  branch: Branch,
  { id, name }: { id: string; name: string },
  away: Branch['standing'],
): Promise<void> {
  const removes = isOnDisk(branch)
  const present = removes ? branch.standing : 'open'
  const follow = async (): Promise<void> => {
    if (isOnDisk(branch)) branch.recorded = branch.folder.copy()
    // The branch that asked, and a discarded branch's parent, have it in their logs too.
    world.latest.clear()
    branch.standing = isOnDisk(branch) ? away : present
    await expectOnDisk(world, branch, !isOnDisk(branch))
  }
  await follow()
  const next = (): 'undo' | 'redo' | null =>
    branch.standing !== (isOnDisk(branch) ? present : away) ? null : isOnDisk(branch) === removes ? 'redo' : 'undo'
  world.record({ id, name, branch, next, follow })
}

export async function remove(world: World, { first }: Dice): Promise<void> {
  const branch = pick(inWorktrees(world), first)
  if (!branch) return
  world.tell(branch, 'remove the worktree')
  const target = { directory: branch.folder.directory!, askedFrom: world.workspaceId }
  const { operationId } = await world.api.worktrees.remove(target)
  await recordPresence(world, branch, { id: operationId, name: 'the removal' }, branch.standing)
}

export async function discard(world: World, { first }: Dice): Promise<void> {
  const branch = pick(
    inWorktrees(world).filter(({ kind }) => kind !== 'main'),
    first,
  )
  if (!branch) return
  world.tell(branch, 'discard')
  const { operationId } = await world.api.branches.discard({ branchId: branch.id })
  await recordPresence(world, branch, { id: operationId!, name: 'the discard' }, 'discarded')
}

export async function reopen(world: World, { first }: Dice): Promise<void> {
  const branch = pick(
    world.branches.filter(({ standing }) => standing === 'discarded'),
    first,
  )
  if (!branch) return
  world.tell(branch, 'restore the branch')
  const { operationId } = await world.api.branches.restore({ branchId: branch.id })
  await recordPresence(world, branch, { id: operationId!, name: 'the restoring of the branch' }, 'discarded')
}

export async function reset(world: World, { first }: Dice): Promise<void> {
  const branch = pick(inWorktrees(world), first)
  if (!branch) return
  const { api, checkout, stage, workspaceId } = world
  const { folder } = branch
  const { base } = await api.ship.status({ workspaceId: (await world.shown(branch)).workspaceId! })
  world.tell(branch, `reset the worktree to ${base}`)
  const head = tipOf(checkout, base!)!
  const { operationId } = await api.worktrees.reset({
    directory: folder.directory!,
    askedFrom: workspaceId,
    wait: true,
  })
  const included = [...filesIn(folder.directory!)].filter(([path]) => isIgnored(path))

  // An undo saves what it replaces, for the redo.
  let other = { files: new Map([...stage.treeOf(checkout, head), ...included]), head }
  let isDone = false
  const follow = (): void => {
    const { files, head } = other
    other = { files: new Map(folder.files), head: folder.head! }
    world.replaceFiles(folder, files)
    folder.head = head
    isDone = !isDone
    world.latest.clear()
    world.concerned.add(branch)
  }
  follow()
  const next = (): 'undo' | 'redo' | null => (!isOnDisk(branch) ? null : isDone ? 'undo' : 'redo')
  world.record({ id: operationId, name: 'the reset', branch, next, follow })
}
