import { isDeepStrictEqual } from 'node:util'
import { once } from 'es-toolkit'
import { PleachError } from '../../shared/errors.ts'
import type { FileChange } from '../../shared/files.ts'
import type { BranchRecord } from '../db/branches.ts'
import { isImported, type CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { ManifestEntry } from '../db/manifests.ts'
import { dropObjects } from '../git/state/keep.ts'
import { reachableFrom } from '../merge/bases.ts'
import { toFileDiffs } from '../merge/plan.ts'
import type { PathChange, Transition } from '../snapshots/manifest.ts'
import { present } from '../system/present.ts'

export function requireBackups(commit: CommitRecord, wayOut = ''): void {
  if (isImported(commit)) {
    const cause = `"${commit.title}" was taken before the conversation came into Pleach, so its files have no backups.`
    throw new PleachError('RefusedError', `${cause} ${wayOut}`.trim())
  }
  if (!commit.expired) return
  throw expired(`The backups of "${commit.title}" have expired, so its files cannot be brought back.`)
}

export function expired(what: string): PleachError {
  return new PleachError(
    'ExpiredError',
    `${what} To keep backups longer, raise limits.keepDays or limits.storeGigabytes.`,
  )
}

export function transitionsOf(manifest: readonly ManifestEntry[]): Transition[] {
  return manifest.flatMap(({ before, after, changes, unsure }) =>
    after && changes.length > 0 ? [{ before, after, unsure }] : [],
  )
}

/** The entries that a branch's files have. A fork lacks what a turn's processes wrote after it had parted. */
export function heldBy(db: Db, branch: BranchRecord, manifest: readonly ManifestEntry[]): ManifestEntry[] {
  const ancestry = once(() => {
    const versions = new Map(db.versions.of(branch.sessionId).map((version) => [version.id, version]))
    return reachableFrom(versions, present(branch.versionId, branch.startVersionId))
  })
  return manifest.filter(
    ({ late }) => !late || late.workspaceId === branch.workspaceId || ancestry().has(late.versionId),
  )
}

export function inverted(changes: readonly PathChange[]): PathChange[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }))
}

/** The manifest whose revert makes these changes again. */
export function backwards(manifest: readonly ManifestEntry[]): ManifestEntry[] {
  return manifest
    .flatMap((entry) =>
      entry.after
        ? { ...entry, before: entry.after, after: entry.before, changes: inverted(entry.changes), unsure: [] }
        : [],
    )
    .toReversed()
}

export function pathsOf(manifest: readonly ManifestEntry[]): string[] {
  return [...new Set(manifest.flatMap((entry) => entry.changes.map((change) => change.path)))]
}

export function unsureOf(manifest: readonly ManifestEntry[]): string[] {
  return manifest.flatMap(({ unsure = [] }) => unsure)
}

/** Each path from its first state to its last, without those that ended as they began. */
export function netChanges(manifest: readonly ManifestEntry[]): PathChange[] {
  const byPath = new Map<string, PathChange>()
  for (const change of manifest.flatMap((entry) => entry.changes)) {
    byPath.set(change.path, { ...change, before: byPath.get(change.path)?.before ?? change.before })
  }
  return [...byPath.values()].filter((change) => !isDeepStrictEqual(change.before, change.after))
}

export function toFileChanges(changes: readonly PathChange[]): FileChange[] {
  return toFileDiffs(changes).map(({ path, change }) => ({ path, change }))
}

/** Lets git collect what only these commits needed, in the project's repository and in any stand-in for it. */
export async function dropGitObjects(db: Db, projectId: string, commitIds: readonly string[]): Promise<void> {
  const standIns = db.workspaces.list(projectId).map((workspace) => db.workspaces.repositoryOf(workspace))
  for (const repository of new Set(present(db.projects.repositoryOf(projectId), ...standIns)))
    await dropObjects(repository, commitIds)
}
