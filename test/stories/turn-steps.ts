import assert from 'node:assert/strict'
import { findWorktrees } from './checks.ts'
import { isOnDisk, pick, pickWork, type Dice } from './dice.ts'
import { Folder } from './folder.ts'
import { recordMark } from './mark-steps.ts'
import { addWork, type Branch } from './model.ts'
import type { World } from './world.ts'

function promptFor(name: string): string {
  return `!echo ${name} >${name}.txt`
}

async function finishTurn(world: World, branch: Branch, name: string, id: string): Promise<void> {
  const { status, error, files } = await world.api.turns.wait({ id })
  const path = `${name}.txt`
  assert.deepEqual({ status, error, files }, { status: 'done', error: null, files: [{ path, change: 'added' }] })
  world.concerned.add(branch)
  branch.folder.write(path, `${name}\n`)
  branch.standing = 'open'
  if (!isOnDisk(branch)) await findWorktrees(world)
  assert(isOnDisk(branch), `${branch.name} has no worktree after a turn`)
  const changes = new Map([[path, [undefined, `${name}\n`] as const]])
  recordMark(world, branch, addWork(branch, { id, name, changes, sources: [] }), id, name)
}

export async function send(world: World, branch: Branch): Promise<void> {
  const name = world.newName('turn')
  world.tell(branch, `send ${name}`)
  const { id } = await world.api.turns.send({ branchId: branch.id, prompt: promptFor(name), env: world.stage.env })
  await finishTurn(world, branch, name, id)
}

export async function turn(world: World, { first }: Dice): Promise<void> {
  await send(world, pick(world.branches, first)!)
}

export async function spawn(world: World, { first }: Dice): Promise<void> {
  const parent = pick(world.branches.filter(isOnDisk), first)!
  const [label, name] = [world.newName('sub'), world.newName('turn')]
  world.tell(parent, `spawn ${label}, with ${name}`)
  const input = { branchId: parent.id, label, prompt: promptFor(name), env: world.stage.env }
  // An empty session gets its first commit.
  if (!parent.headId) world.concerned.add(parent)
  const { id, branch } = await world.api.turns.spawn(input)
  const { sessionId, folder } = parent
  const child = world.addBranch({
    id: branch.id,
    name: label,
    sessionId,
    kind: 'sub-agent',
    parent,
    folder: folder.copy(),
  })
  parent.recorded = folder.copy()
  await finishTurn(world, child, name, id)
}

export async function fork(world: World, dice: Dice): Promise<void> {
  const [from, work] = pickWork(world.branches, dice, () => true)
  if (!work) return
  const name = world.newName('fork')
  world.tell(from, `fork ${name} at ${work.name}`)
  const { branchId } = await world.api.branches.fork({ commitId: work.id, branchId: from.id, label: name })
  const line = from.line.slice(0, from.line.indexOf(work) + 1)
  const { folder, marks } = work.end
  world.addBranch({
    id: branchId,
    name,
    sessionId: from.sessionId,
    kind: 'fork',
    parent: from,
    folder: folder.copy(),
    line,
    marks,
  })
}

export async function session(world: World, { coin, meddles }: Dice): Promise<void> {
  const inWorktree = coin || !meddles
  const name = world.newName('session')
  world.told.push(`start ${name} in ${inWorktree ? 'a new worktree' : 'the checkout'}`)
  const { api, projectId, checkout, checkoutFolder, stage } = world
  const workspaceId = inWorktree ? (await api.worktrees.create({ projectId, name, wait: true })).id : world.workspaceId
  const { id, mainBranchId } = await api.sessions.create({ workspaceId })
  const folder = inWorktree ? new Folder() : checkoutFolder
  if (inWorktree) folder.become(stage.treeOf(checkout, checkoutFolder.head!))
  await send(world, world.addBranch({ id: mainBranchId, name, sessionId: id, kind: 'main', folder }))
}
