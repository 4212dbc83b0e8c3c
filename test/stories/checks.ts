import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import type { Branch as ShownBranch } from '../../shared/sessions.ts'
import { changesBetween, isIgnored, type Files, type Folder } from './folder.ts'
import { inForce, isReverted, type Branch } from './model.ts'
import { filesIn, headIn } from './stage.ts'
import type { World } from './world.ts'

export function assertFiles(seen: Files, expected: Files, what: string): void {
  const word = (text: string | undefined): string => (text === undefined ? 'absent' : `"${text.trim()}"`)
  const wrong = [...changesBetween(seen, expected)].map(
    ([path, [is, due]]) => `${path} is ${word(is)}, not ${word(due)}`,
  )
  assert(wrong.length === 0, `${what}: ${wrong.join('; ')}`)
}

/** Every workspace that is on disk has the model's files and HEAD. */
export function checkDisk(world: World): void {
  for (const { name, folder } of world.branches) {
    if (!folder.directory) continue
    assertFiles(filesIn(folder.directory), folder.files, `The files of ${name}`)
    assert.equal(headIn(world.checkout, folder.directory).commit, folder.head, `The HEAD of ${name} has moved`)
  }
}

/** Learns where each branch's worktree is. Only the branches that the step was about may gain or lose one. */
export async function findWorktrees(world: World): Promise<Map<Branch, ShownBranch>> {
  const shown = new Map<Branch, ShownBranch>()
  for (const sessionId of new Set(world.branches.map((branch) => branch.sessionId)))
    for (const each of (await world.api.sessions.get({ sessionId })).branches) {
      const branch = world.branches.find(({ id }) => id === each.id)
      assert(branch, `Nothing asked for the ${each.kind} branch "${each.label}"`)
      shown.set(branch, each)
    }
  for (const branch of world.branches) {
    const { folder, name } = branch
    assert(shown.has(branch), `${name} is gone`)
    const directory = await world.directoryOf(shown.get(branch)!)
    if (directory === folder.directory) continue
    assert(world.concerned.has(branch), `The worktree of ${name} ${directory ? 'has appeared' : 'is gone'}`)
    assert(!folder.directory || !existsSync(folder.directory), `The old worktree of ${name} is still on disk`)
    folder.directory = directory
    if (directory && !folder.head) meetWorktree(world, name, folder)
  }
  return shown
}

/** A new worktree has ignored files of its own, and a HEAD against which only the branch's own work is a change. */
function meetWorktree(world: World, name: string, folder: Folder): void {
  const seen = filesIn(folder.directory!)
  for (const [path, [, text]] of changesBetween(folder.files, seen)) if (isIgnored(path)) folder.write(path, text)
  folder.head = headIn(world.checkout, folder.directory!).commit
  const strange = [...world.stage.treeOf(world.checkout, folder.head).keys()].filter((path) => !folder.writes.has(path))
  assert(strange.length === 0, `${name} would land the deletion of ${strange.join(', ')}, which it never had`)
}

export async function checkAll(world: World): Promise<void> {
  const shown = await findWorktrees(world)
  checkDisk(world)
  for (const [branch, { headId, revertedIds, status, mergedInto }] of shown) {
    const { name, line } = branch
    assert.deepEqual(
      line.filter(({ id }) => revertedIds.includes(id)).map((work) => work.name),
      line.filter((work) => isReverted(branch, work)).map((work) => work.name),
      `What is marked as reverted on ${name}`,
    )
    for (const work of line.filter(({ sources }) => sources.length === 0)) {
      const path = `${work.name}.txt`
      if (!world.disturbed.has(path))
        assert.equal(
          branch.folder.files.has(path),
          !isReverted(branch, work),
          `Whether ${name} has ${path}, against its mark`,
        )
    }
    const standing = status === 'merged' || status === 'discarded' ? status : 'open'
    assert.equal(standing, (branch.standing ??= standing), `The status of ${name}`)
    if (standing === 'merged') {
      const holder = world.branches.find(({ id }) => id === mergedInto)
      const held = new Set(holder && inForce(holder).flatMap(({ sources, indirect = [] }) => [...sources, ...indirect]))
      assert(held.has(branch), `${name} reads as merged into ${holder?.name}, where no merge of it is in force`)
    }
    if (headId === branch.headId) continue
    assert(world.concerned.has(branch), `The head of ${name} has moved`)
    await checkConversation(world, branch, headId!)
    Object.assign(branch, { headId, recorded: branch.folder.copy() })
  }
  world.concerned.clear()
}

/** The chat holds the branch's line with its marks, and the model is told the same. */
async function checkConversation(world: World, branch: Branch, headId: string): Promise<void> {
  const { name, line } = branch
  const { commits } = await world.api.branches.transcript({ branchId: branch.id, limit: 1000 })
  const nameOf = (id: string): string => line.find((work) => work.id === id)?.name ?? 'another'
  const label = (id: string, reverted: boolean): string => `${nameOf(id)}${reverted ? ' (reverted)' : ''}`
  assert.deepEqual(
    commits.filter(({ kind }) => kind === 'turn' || kind === 'merge').map(({ id, reverted }) => label(id, reverted)),
    line.map((work) => label(work.id, isReverted(branch, work))),
    `The chat of ${name}`,
  )

  const { messages } = await world.api.commits.context({ id: headId })
  const kindOf = (id: string): string => commits.find((commit) => commit.id === id)?.kind ?? 'foreign'
  const heard = (...kinds: string[]): string[] =>
    [...new Set(messages.map(({ commitId }) => commitId))].filter((id) => kinds.includes(kindOf(id))).map(nameOf)
  const turns = line.filter(({ sources }) => sources.length === 0)
  assert.deepEqual(
    heard('turn', 'foreign'),
    turns.map((turn) => turn.name),
    `The turns that the model hears of on ${name}`,
  )
  assert.deepEqual(
    heard('merge'),
    line.filter((work) => work.sources.length > 0 && !isReverted(branch, work)).map((merge) => merge.name),
    `The merges that the model hears of on ${name}`,
  )
  const news = messages.flatMap(({ commitId, message }) =>
    message.role === 'user' && ['revert', 'rewind', 'merge'].includes(kindOf(commitId)) ? message.text.split('\n') : [],
  )
  for (const turn of turns) {
    const last = news.findLast((sentence) =>
      new RegExp(`(The user re(verted|stored)|On this branch,) .*>${turn.name}\\.txt`).test(sentence),
    )
    assert.equal(
      last !== undefined && /The user reverted|stays reverted/.test(last),
      isReverted(branch, turn),
      `Whether the model on ${name} takes ${turn.name} for reverted (it last heard: ${last ?? 'nothing'})`,
    )
  }
}
