import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Db } from '../db/database.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import type { PathChange, SnapshotId } from '../snapshots/manifest.ts'
import type { Home } from '../system/home.ts'
import { statsOf } from '../system/stats.ts'
import { findIncluded, type Included } from '../workspaces/create/include.ts'
import { startingPoint } from '../workspaces/create/starting-point.ts'
import { readCommands } from '../workspaces/projects/settings.ts'
import { storeCheckedFiles } from './checked-files.ts'
import type { Subject } from './subject.ts'

/** All that goes into a check's worktree. */
export interface Supplies {
  readonly files: SnapshotId
  readonly repository: string
  readonly commit: string
  readonly parent: WorkspaceRecord
  /** What is copied from the parent. */
  readonly included: Included
  readonly brought: readonly PathChange[]
  readonly startCommand: string
  /** A digest of those that may decide a result beside the files. */
  readonly setup: string
}

/** A larger file is known by its size. */
const mostReadBytes = 100_000

export async function suppliesFor(
  { db, home, files }: { readonly db: Db; readonly home: Home; readonly files: BranchFiles },
  { branch, version, brought = [] }: Subject,
): Promise<Supplies> {
  const projectId = db.sessions.projectIdOf(branch)
  const from = await files.parentage(branch, version)
  const parent = db.workspaces.get(from.workspaceId)
  const { repository, commit } = await startingPoint(db, home.worktrees(projectId), { projectId, from })
  const { id, uncaptured } = await storeCheckedFiles(await files.store(branch), version.snapshot)
  const { source, paths, ignored } = await findIncluded(db, { projectId, repository }, parent.directory)
  const replaced = new Set(brought.map(({ path }) => path))
  const included = { source, ignored, paths: [...paths, ...uncaptured].filter((path) => !replaced.has(path)) }
  const { startCommand } = (await readCommands(db, projectId)).inForce

  const digest = createHash('sha256').update(JSON.stringify([startCommand, brought]))
  for (const path of included.paths) {
    const stats = await statsOf(join(source, path))
    digest.update(`\0${path}\0${stats?.size}\0`)
    if (stats?.isFile() && stats.size <= mostReadBytes) digest.update(await readFile(join(source, path)))
  }
  return { files: id, repository, commit, parent, included, brought, startCommand, setup: digest.digest('hex') }
}
