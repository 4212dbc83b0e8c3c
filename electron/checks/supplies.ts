import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Db } from '../db/database.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import type { PathChange, SnapshotId } from '../snapshots/manifest.ts'
import { nameOf } from '../snapshots/paths.ts'
import type { Home } from '../system/home.ts'
import { statsOf } from '../system/stats.ts'
import { findIncluded, type Included } from '../workspaces/create/include.ts'
import { startingPoint } from '../workspaces/create/starting-point.ts'
import { installedAt, installers } from '../workspaces/dependencies/installers.ts'
import { readCommands } from '../workspaces/projects/settings.ts'
import { storeCheckedFiles } from './checked-files.ts'
import type { Subject } from './subject.ts'

/** All that goes into a check's worktree. */
export interface Supplies {
  readonly files: SnapshotId
  readonly repository: string
  readonly commit: string
  /** The workspace whose dependencies are copied, and when it last installed any. */
  readonly donor: WorkspaceRecord
  readonly installedAt: number
  /** An install runs scripts that the project's files name. */
  readonly mayInstall: boolean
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
  { branch, version, sources = [], brought = [] }: Subject,
): Promise<Supplies> {
  const projectId = db.sessions.projectIdOf(branch)
  const from = await files.parentage(branch, version)
  const parent = db.workspaces.get(from.workspaceId)
  const { repository, commit } = await startingPoint(db, home.worktrees(projectId), { projectId, from })
  const { id, uncaptured } = await storeCheckedFiles(await files.store(branch), version.snapshot)
  const { source, paths, ignored } = await findIncluded(db, { projectId, repository }, parent.directory)
  const replaced = new Set(brought.map(({ path }) => path))
  const included = { source, ignored, paths: [...paths, ...uncaptured].filter((path) => !replaced.has(path)) }
  const { startCommand, checkCommand } = (await readCommands(db, projectId)).inForce

  const mayInstall = checkCommand !== '' || db.projects.get(projectId).trusted
  // A source that changed a lock file has most likely installed what the merged files need.
  const installer = sources.findLast((each) => each.files.some(({ path }) => installers.has(nameOf(path))))
  const donor = installer ? await files.nearestWorkspace(installer) : parent
  const installed = Math.max(...installers.keys().map((name) => installedAt(donor.directory, name)))

  const digest = createHash('sha256').update(JSON.stringify([startCommand, brought]))
  for (const path of included.paths) {
    const stats = await statsOf(join(source, path))
    digest.update(`\0${path}\0${stats?.size}\0`)
    if (stats?.isFile() && stats.size <= mostReadBytes) digest.update(await readFile(join(source, path)))
  }
  const dependencies = { donor, installedAt: installed, mayInstall }
  return {
    ...dependencies,
    files: id,
    repository,
    commit,
    included,
    brought,
    startCommand,
    setup: digest.digest('hex'),
  }
}
