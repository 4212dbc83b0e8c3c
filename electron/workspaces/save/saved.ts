import { existsSync } from 'node:fs'
import { copyFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { getOrigin, getWorkspace } from '../../db/workspaces.ts'
import { branchOf, headOf, pleachIdentity, readConfig, resolveCommit, synced } from '../../git/refs.ts'
import { git, gitOn } from '../../git/run.ts'
import { listSubmodules } from '../../git/submodules.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { newId } from '../../system/ids.ts'
import type { WorktreesContext } from '../context.ts'
import type { Target } from './target.ts'
import { deleteFromTrash, trashName } from './trash.ts'

interface Position {
  /** Null while the branch has no commit. */
  readonly head: string | null
  readonly branch: string | null
}

/** All that it takes to bring a worktree back. It is plain JSON, and is stored as such. */
export interface SavedWorktree extends Position {
  readonly id: string
  readonly kind: 'remove' | 'reset'
  readonly workspaceId: string
  /** Null when there were no files to save, or git no longer knew them. */
  readonly snapshot: SnapshotId | null
  /** What keeps the snapshot in the store. */
  readonly keepName: string
  /** The name of its entry in the trash. */
  readonly trash: string
  /** Whether the files were there. */
  readonly hadFiles: boolean
  readonly repository: string
  /** The commit under `refs/pleach/` that holds on to everything below; null if git had nothing of the worktree. */
  readonly keeper: string | null
  /** What was staged, as a tree; null if the index had conflicts or was gone. */
  readonly staged: string | null
  /** The branch that Pleach made for it, which a removal deletes. */
  readonly ownBranch: { readonly name: string; readonly tip: string; readonly config: [string, string][] } | null
  readonly submodules: readonly (Position & { readonly path: string })[]
}

const refOf = (id: string): string => `refs/pleach/saved/${id}`

/** Saves a worktree's files, commits and staged changes, and changes nothing in it. */
export async function saveWorktree(
  ctx: WorktreesContext,
  target: Target,
  kind: SavedWorktree['kind'],
): Promise<SavedWorktree> {
  const { workspace, repository, listed, entry, intact } = target
  const id = newId()
  const keepName = `${id}/worktree`
  const [snapshot, ownBranch, index, submodules] = await Promise.all([
    intact ? saveFiles(ctx, target, keepName) : null,
    readOwnBranch(ctx, target),
    entry && existsSync(join(entry, 'index')) ? saveIndex(entry) : null,
    // A removal takes the submodules' repositories along to the trash.
    kind === 'reset' ? saveSubmodules(workspace.directory, id) : [],
  ])
  const position: Position = intact
    ? await positionOf(workspace.directory)
    : (listed ?? { head: ownBranch?.tip ?? null, branch: ownBranch?.name ?? null })
  const { head, branch } = position

  let keeper = null
  if (listed || ownBranch) {
    const tree = index?.tree ?? (await gitOn(repository, [...synced, 'mktree'])).stdout.trim()
    const parents = [...new Set([head, ownBranch?.tip])].flatMap((commit) => (commit ? ['-p', commit] : []))
    const message = `Save the worktree ${workspace.name}`
    const args = [...synced, 'commit-tree', '--no-gpg-sign', '-m', message, ...parents, tree]
    keeper = (await gitOn(repository, args, { env: pleachIdentity })).stdout.trim()
    await gitOn(repository, [...synced, 'update-ref', refOf(id), keeper])
  }
  return {
    id,
    kind,
    workspaceId: workspace.id,
    snapshot,
    keepName,
    trash: trashName(id),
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
export async function forgetSaved(ctx: WorktreesContext, saved: SavedWorktree): Promise<void> {
  if (saved.keeper && existsSync(saved.repository)) await gitOn(saved.repository, ['update-ref', '-d', refOf(saved.id)])
  const { projectId, directory } = getWorkspace(ctx.db, saved.workspaceId)
  for (const folder of saved.submodules.map(({ path }) => join(directory, path))) {
    if (existsSync(join(folder, '.git'))) await git(folder, ['update-ref', '-d', refOf(saved.id)], { expect: [0, 128] })
  }
  const store = await ctx.snapshots.store(projectId)
  await store.drop([saved.id])
  await deleteFromTrash(ctx, saved.trash)
}

async function positionOf(checkout: string): Promise<Position> {
  const [head, branch] = await Promise.all([headOf(checkout), branchOf(checkout)])
  return { head, branch }
}

async function saveFiles(ctx: WorktreesContext, { workspace }: Target, keepName: string): Promise<SnapshotId> {
  const tracker = await ctx.snapshots.tracker(workspace)
  const snapshot = await tracker.snapshot()
  await tracker.store.keep(keepName, [snapshot])
  return snapshot
}

async function readOwnBranch(
  ctx: WorktreesContext,
  { workspace, repository }: Target,
): Promise<SavedWorktree['ownBranch']> {
  const name = getOrigin(ctx.db, workspace.id)?.branch
  const tip = name && existsSync(repository) && (await resolveCommit(repository, `refs/heads/${name}`))
  if (!name || !tip) return null
  const section = (key: string): string => key.slice(0, key.lastIndexOf('.'))
  const config = (await readConfig(repository, '^branch\\.')).filter(([key]) => section(key) === `branch.${name}`)
  return { name, tip, config }
}

/** A tree with every blob of the index. With conflicts it is not `exact`: each stage then has a folder of its own. */
async function saveIndex(entry: string): Promise<{ tree: string; exact: boolean }> {
  // A copy, since the real index may be locked by a git that the user runs.
  const copy = join(entry, `pleach-index-${newId()}`)
  const env = { GIT_INDEX_FILE: copy }
  await copyFile(join(entry, 'index'), copy)
  try {
    const plain = await gitOn(entry, [...synced, 'write-tree'], { env, expect: [0, 128] })
    if (plain.exitCode === 0) return { tree: plain.stdout.trim(), exact: true }
    const stages = (await gitOn(entry, ['ls-files', '--stage', '-z'], { env })).bytes.toString('latin1')
    await rm(copy)
    const input = Buffer.from(stages.replace(/ (\d)\t([^\0]*)/g, ' 0\t$1/$2'), 'latin1')
    await gitOn(entry, ['update-index', '-z', '--index-info'], { env, input })
    return { tree: (await gitOn(entry, [...synced, 'write-tree'], { env })).stdout.trim(), exact: false }
  } finally {
    await rm(copy, { force: true })
  }
}

async function saveSubmodules(checkout: string, id: string): Promise<SavedWorktree['submodules']> {
  return Promise.all(
    (await listSubmodules(checkout)).map(async (path) => {
      const position = await positionOf(join(checkout, path))
      if (position.head) await git(join(checkout, path), [...synced, 'update-ref', refOf(id), position.head])
      return { path, ...position }
    }),
  )
}
