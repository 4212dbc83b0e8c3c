import { existsSync } from 'node:fs'
import { PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import { branchNamedBy } from '../../git/base-branch.ts'
import { branchOf, headOf, resolveCommit } from '../../git/refs.ts'
import { gitOn } from '../../git/run.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { standInRepository } from './stand-in.ts'

/** What a branch's worktree takes over. */
export interface Parentage {
  /** The workspace whose repository, base branch and included files it gets. */
  readonly workspaceId: string
  /** The branch's own earlier worktree, whose base branch wins. */
  readonly earlierId: string | null
  readonly snapshot: SnapshotId
  /** The git commits that those files belong with, best first. */
  readonly heads: readonly string[]
  /** Where git has none of those: a time before the files, since a later HEAD would make them undo others' commits. */
  readonly since: number
}

interface StartingPoint {
  readonly repository: string
  readonly commit: string
  readonly base: string | undefined
}

export function cannotCreate(name: string, cause: string): PleachError {
  return new PleachError('WorktreeCreateFailedError', `Cannot create the worktree ${name}: ${cause}`)
}

/** `worktrees` is the folder of the project's worktrees. */
export async function startingPoint(
  db: Db,
  worktrees: string,
  { projectId, from, base }: { projectId: string; from?: Parentage; base?: string },
): Promise<StartingPoint> {
  if (from) return inherit(db, worktrees, from)
  const project = db.projects.get(projectId)
  const repository = db.projects.repositoryOf(projectId)
  if (!repository) {
    const message = `Cannot create a worktree of ${project.directory}: it is not a git repository. Run "git init" and commit first.`
    throw new PleachError('WorktreeNotGitError', message)
  }
  const commit = await resolveCommit(repository, base ?? 'HEAD')
  if (commit) return { repository, commit, base: await branchNamedBy(repository, base) }
  const cause =
    (base ?? 'HEAD') === 'HEAD'
      ? 'it has no commit yet. Commit first.'
      : `"${base}" names no commit. Pick a branch or a tag.`
  throw cannotCreate(`of ${project.name}`, cause)
}

async function inherit(db: Db, worktrees: string, from: Parentage): Promise<StartingPoint> {
  const parent = db.workspaces.get(from.workspaceId)
  const repository = db.workspaces.repositoryOf(parent)
  const checkout = repository && existsSync(parent.directory) ? parent.directory : null
  const origin = db.workspaces.originOf(from.earlierId ?? '') ?? db.workspaces.originOf(parent.id)
  const base = origin ? origin.base : (checkout && (await branchOf(checkout))) || undefined
  const commit = repository && (await commitFor(repository, checkout, from))
  if (repository && commit) return { repository, commit, base }
  const standIn = await standInRepository(worktrees)
  return { repository: standIn, commit: (await gitOn(standIn, ['rev-parse', 'HEAD'])).stdout.trim(), base }
}

async function commitFor(
  repository: string,
  checkout: string | null,
  { heads, since }: Parentage,
): Promise<string | null> {
  for (const head of heads) if (await resolveCommit(repository, head)) return head
  const tip = (checkout && (await headOf(checkout))) ?? (await resolveCommit(repository, 'HEAD'))
  if (!tip) return null
  const before = `--min-age=${Math.floor(since / 1000)}`
  return (await gitOn(repository, ['rev-list', '-1', '--first-parent', before, tip])).stdout.trim() || tip
}
