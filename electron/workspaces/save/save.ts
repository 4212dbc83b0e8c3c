import { compact, uniq } from 'es-toolkit'
import { existsSync } from 'node:fs'
import { copyFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { Db } from '../../db/database.ts'
import type { GitPosition, Save } from '../../db/saves.ts'
import { branchOf, commitTree, headOf, readConfig, resolveCommit, synced, tipOf } from '../../git/refs.ts'
import { git, gitOn } from '../../git/run.ts'
import { withSpareIndex } from '../../git/spare-index.ts'
import { handOverSubmoduleCommits } from '../../git/submodule-commits.ts'
import { autostashesIn } from '../../git/state/under-way.ts'
import { listSubmodules } from '../../git/submodules.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { newId } from '../../system/ids.ts'
import type { Lease, Workspace } from '../workspace.ts'
import type { Examined } from './examine.ts'
import { readTableRefs } from './table-refs.ts'
import type { Trash } from './trash.ts'

const refOf = (id: string): string => `refs/pleach/saved/${id}`

/** Saves a worktree's files, commits and staged changes, and changes nothing in it. */
export async function saveWorktree(lease: Lease, target: Examined, kind: Save['kind']): Promise<Save> {
  const { record: workspace, repository, listed, entry, intact } = target
  const id = newId()
  if (intact) await handOverSubmoduleCommits(repository, workspace.directory)
  const [snapshot, ownBranch, index, submodules] = await Promise.all([
    intact ? saveFiles(lease, id) : null,
    readOwnBranch(repository, lease.workspace.origin?.branch),
    entry && existsSync(join(entry, 'index')) ? saveIndex(entry) : null,
    // A removal takes the submodules' repositories along to the trash.
    kind === 'reset' ? saveSubmodules(workspace.directory, id) : [],
  ])
  const { head, branch } = intact
    ? await positionOf(workspace.directory)
    : (listed ?? { head: ownBranch?.tip ?? null, branch: ownBranch?.name ?? null })

  let keeper = null
  if (listed || ownBranch) {
    const tree = index?.tree ?? (await gitOn(repository, [...synced, 'mktree'])).stdout.trim()
    const autostashes = entry ? [...autostashesIn(entry), (await readTableRefs(entry)).get('MERGE_AUTOSTASH')] : []
    const stashed = await Promise.all(compact(autostashes).map((it) => resolveCommit(repository, it)))
    const parents = uniq(compact([head, ownBranch?.tip, ...stashed]))
    keeper = await commitTree(repository, tree, parents, `Save the worktree ${workspace.name}`)
    await gitOn(repository, [...synced, 'update-ref', refOf(id), keeper])
  }
  const createdAt = Date.now()
  return {
    id,
    kind,
    workspaceId: workspace.id,
    snapshot,
    trash: `${createdAt}-${id}`,
    spent: false,
    createdAt,
    hadFiles: target.ownsFolder,
    repository,
    keeper,
    head,
    branch,
    staged: index?.exact ? index.tree : null,
    ownBranch,
    submodules,
  }
}

/** Lets go of all that was kept for an undo that is no longer offered. */
export async function forgetSave(
  { db, trash }: { db: Db; trash: Trash },
  workspace: Workspace,
  save: Save,
): Promise<void> {
  db.saves.delete(save.id)
  if (save.keeper && existsSync(save.repository)) await gitOn(save.repository, ['update-ref', '-d', refOf(save.id)])
  const { directory } = workspace.record
  for (const folder of save.submodules.map(({ path }) => join(directory, path))) {
    if (existsSync(join(folder, '.git'))) await git(folder, ['update-ref', '-d', refOf(save.id)], { expect: [0, 128] })
  }
  const store = await workspace.store()
  await store.drop([save.id])
  await trash.delete(save.trash)
}

async function positionOf(checkout: string): Promise<GitPosition> {
  const [head, branch] = await Promise.all([headOf(checkout), branchOf(checkout)])
  return { head, branch }
}

async function saveFiles({ workspace }: Lease, id: string): Promise<SnapshotId> {
  const tracker = await workspace.tracker()
  const snapshot = await tracker.snapshot()
  await tracker.store.keep(`${id}/worktree`, [snapshot])
  return snapshot
}

async function readOwnBranch(repository: string, name?: string | null): Promise<Save['ownBranch']> {
  const tip = name && (await tipOf(repository, name))
  if (!name || !tip) return null
  const section = (key: string): string => key.slice(0, key.lastIndexOf('.'))
  const config = (await readConfig(repository, '^branch\\.')).filter(([key]) => section(key) === `branch.${name}`)
  return { name, tip, config }
}

/** A tree with every blob of the index. With conflicts it is not `exact`: each stage then has a folder of its own. */
function saveIndex(entry: string): Promise<{ tree: string; exact: boolean }> {
  return withSpareIndex(entry, async (copy) => {
    const env = { GIT_INDEX_FILE: copy }
    await copyFile(join(entry, 'index'), copy)
    const plain = await gitOn(entry, [...synced, 'write-tree'], { env, expect: [0, 128] })
    if (plain.exitCode === 0) return { tree: plain.stdout.trim(), exact: true }
    const stages = (await gitOn(entry, ['ls-files', '--stage', '-z'], { env })).bytes.toString('latin1')
    await rm(copy)
    const input = Buffer.from(stages.replace(/ (\d)\t([^\0]*)/g, ' 0\t$1/$2'), 'latin1')
    await gitOn(entry, ['update-index', '-z', '--index-info'], { env, input })
    return { tree: (await gitOn(entry, [...synced, 'write-tree'], { env })).stdout.trim(), exact: false }
  })
}

async function saveSubmodules(checkout: string, id: string): Promise<Save['submodules']> {
  return Promise.all(
    (await listSubmodules(checkout)).map(async (path) => {
      const position = await positionOf(join(checkout, path))
      if (position.head) await git(join(checkout, path), [...synced, 'update-ref', refOf(id), position.head])
      return { path, ...position }
    }),
  )
}
