import assert from 'node:assert/strict'
import { assertFiles } from './checks.ts'
import { isOnDisk, pick, type Dice } from './dice.ts'
import { changesBetween, Folder, isIgnored } from './folder.ts'
import type { Branch } from './model.ts'
import { headIn, tipOf } from './stage.ts'
import { inWorktrees } from './worktree-steps.ts'
import type { World } from './world.ts'

function ownFiles({ folder }: Branch): string[] {
  return [...folder.files.keys()].filter((path) => path !== '.gitignore')
}

export function write(world: World, { first, second }: Dice): void {
  const branch = pick(world.branches.filter(isOnDisk), first)!
  const path = second % 3 === 2 ? world.newName('.env.') : `${world.newName('hand')}.txt`
  world.tell(branch, `write ${path} by hand`)
  world.editByHand(branch.folder, path, `${path}\n`)
}

export function edit(world: World, { first, second, coin, meddles }: Dice): void {
  const branch = pick(world.branches.filter(isOnDisk), first)!
  const path = pick(ownFiles(branch), second)
  if (!path) return
  const deletes = coin && meddles
  world.tell(branch, `${deletes ? 'delete' : 'edit'} ${path} by hand`)
  world.editByHand(branch.folder, path, deletes ? undefined : `${world.newName('edit')}\n`)
}

function runGit(world: World, branch: Branch, ...commands: string[]): void {
  world.tell(branch, commands.map((command) => `git ${command}`).join('; '))
  for (const command of commands) world.stage.gitIn(branch.folder.directory!, ...command.split(' '))
  world.accept(branch.folder)
}

function uncommitted(world: World, folder: Folder): string[] {
  const changes = changesBetween(world.stage.treeOf(world.checkout, folder.head!), folder.files)
  return [...changes.keys()].filter((path) => !isIgnored(path))
}

function commitAll(world: World, branch: Branch): void {
  if (uncommitted(world, branch.folder).length > 0)
    runGit(world, branch, 'add -A', `commit -qm ${world.newName('commit')}`)
}

export function git(world: World, { first, second }: Dice): void {
  const branch = pick(world.branches.filter(isOnDisk), first)!
  if (second % 4 === 3) runGit(world, branch, 'stash -qu')
  else commitAll(world, branch)
}

export function teammate(world: World): void {
  const path = `${world.newName('teammate')}.txt`
  world.editByHand(world.checkoutFolder, path, `${path}\n`)
  runGit(world, world.branches[0]!, `add ${path}`, `commit -qm ${path}`)
}

/** Commits all of a worktree, as Ship does by default, and lands it. */
export async function land(world: World, { first, coin }: Dice): Promise<void> {
  const branch = pick(inWorktrees(world), first)
  if (!branch) return
  const { api, checkout, stage } = world
  const workspaceId = (await world.shown(branch)).workspaceId!
  commitAll(world, branch)
  const { base } = await api.ship.status({ workspaceId })
  const method = coin ? 'squash' : 'merge'
  world.tell(branch, `land on ${base}, by ${method}`)
  const holder = world.branches.find(
    (each) => isOnDisk(each) && headIn(checkout, each.folder.directory!).branch === base,
  )
  const start = tipOf(checkout, base!)!
  const parting = stage.gitIn(checkout, 'merge-base', branch.folder.head!, start, ...world.landed)
  const own = changesBetween(stage.treeOf(checkout, parting), stage.treeOf(checkout, branch.folder.head!))
  const landed = new Folder()
  landed.become(stage.treeOf(checkout, start))
  const conflicts = landed.conflictsWith(own)
  const brought = landed.apply(own, 'keep')
  const isInTheWay = holder && holder.folder.conflictsWith(brought).length > 0

  const landing = api.ship.land({ workspaceId, method })
  if (conflicts.length > 0 || isInTheWay) return assert.rejects(landing, { code: 'RefusedError' })
  if (brought.size === 0) return assert.rejects(landing, { code: 'NothingToDoError' })
  await landing
  world.landed.add(branch.folder.head!)
  const end = tipOf(checkout, base!)!
  assertFiles(stage.treeOf(checkout, end), landed.files, `What is committed on ${base}`)
  world.latest.delete(branch)
  if (!holder) return
  holder.folder.apply(brought, 'keep')
  for (const path of brought.keys()) world.disturbed.add(path)
  holder.folder.head = end
}
