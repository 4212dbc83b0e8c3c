import { existsSync } from 'node:fs'
import { PleachError } from '../../shared/errors.ts'
import type { BranchRecord } from '../db/branches.ts'
import { newCommit } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { PathChange, SnapshotId } from '../snapshots/manifest.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'
import type { Store } from '../snapshots/store.ts'
import { newId } from '../system/ids.ts'
import { present } from '../system/present.ts'
import type { Parentage } from '../workspaces/create/starting-point.ts'
import { openDirectory } from '../workspaces/projects/open.ts'
import { whenSetUp } from '../workspaces/setup/setup.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import { conversationOf } from './lines.ts'

/** The workspace that has a branch's files on disk. */
export function workspaceOf(db: Db, branch: BranchRecord): WorkspaceRecord | null {
  const workspace = branch.workspaceId ? db.workspaces.get(branch.workspaceId) : null
  if (workspace?.status === 'creating') return workspace
  // A worktree that was deleted by hand is as one that was removed: the branch has the files that were last saved.
  return workspace?.status === 'ready' && (branch.kind === 'main' || existsSync(workspace.directory)) ? workspace : null
}

/** A branch's files, on disk or as last saved, and the versions that record them. */
export class BranchFiles {
  readonly #db: Db
  readonly #workspaces: Workspaces
  readonly #snapshots: Snapshots

  constructor(db: Db, workspaces: Workspaces, snapshots: Snapshots) {
    this.#db = db
    this.#workspaces = workspaces
    this.#snapshots = snapshots
  }

  store(owner: { readonly sessionId: string }): Promise<Store> {
    return this.#snapshots.store(this.#db.sessions.projectIdOf(owner))
  }

  /** The files as they are now, as a version that is not stored. */
  present(branchId: string, include?: readonly string[]): Promise<Version> {
    return this.#look(branchId, include, async (version) => version)
  }

  /** Waits until the branch's last turn has all of its changes. */
  async verified(branchId: string): Promise<void> {
    const { workspaceId } = this.#db.branches.get(branchId)
    if (workspaceId) await this.#workspaces.get(workspaceId).verified()
  }

  /** What a branch changed since it started: up to its files as they are now, or as last saved. */
  async changes(branch: BranchRecord, upTo: 'present' | 'saved'): Promise<PathChange[]> {
    if (!branch.startVersionId) return []
    const latest = upTo === 'present' ? await this.present(branch.id) : this.#db.versions.get(branch.versionId)
    return this.changesUpTo(branch, latest.snapshot)
  }

  /** A worktree lacks most of its parent's ignored files from the start. Those count as deleted only if a turn did it. */
  async changesUpTo(branch: BranchRecord, snapshot: SnapshotId): Promise<PathChange[]> {
    const db = this.#db
    const store = await this.store(branch)
    const start = db.versions.get(branch.startVersionId).snapshot
    const changes = await store.diff(start, snapshot)
    if (branch.kind !== 'sub-agent' && branch.kind !== 'fork') return changes
    const lacking = new Set<string>()
    for (const { path, after } of changes)
      if (after.kind === 'absent' && (await store.isIgnored(start, path))) lacking.add(path)
    for (const { branchId, files } of lacking.size > 0 ? conversationOf(db, branch) : []) {
      if (branchId !== branch.id) break
      for (const { path, change } of files) if (change === 'deleted') lacking.delete(path)
    }
    return changes.filter(({ path }) => !lacking.has(path))
  }

  /** Stores a version for as long as the session, so that a branch which starts there outlives any commit's backups. */
  async keep(owner: { readonly sessionId: string }, version: Version): Promise<string> {
    await (await this.store(owner)).keep(`${version.id}/version`, [version.snapshot])
    this.#db.versions.save(owner.sessionId, version)
    return version.id
  }

  /** Adds a branch's present files to its ancestry without a commit, and answers with the version's id. */
  markPresent(branch: BranchRecord): Promise<string> {
    return this.#look(branch.id, [], async (version, workspace) => {
      const versionId = await this.keep(branch, workspace ? { ...version, head: await workspace.head() } : version)
      // A turn may have closed meanwhile, whose version must stay the latest.
      if (this.#db.branches.get(branch.id).versionId === version.parents[0])
        this.#db.branches.update(branch.id, { versionId }, { quiet: true })
      return versionId
    })
  }

  /** Gives an empty session its first commit: the files as they were before any turn. */
  async ensureRoot(branchId: string): Promise<void> {
    const db = this.#db
    const branch = db.branches.get(branchId)
    if (branch.headId) return
    if (!workspaceOf(db, branch))
      throw new PleachError('RefusedError', "This session's worktree is gone. Start a session in another workspace.")
    await this.#look(branchId, [], async (version, workspace) => {
      // Another call may have made one meanwhile.
      if (db.branches.get(branchId).headId) return
      const id = await this.keep(branch, { ...version, head: await workspace?.head() })
      db.transaction(() => {
        db.commits.put(newCommit(branch, { id, kind: 'root', title: 'Start of the session' }))
        db.branches.update(branchId, { headId: id, versionId: id, startVersionId: id })
      })
    })
  }

  /** The workspace that stands in for a branch which has none: its parent's, or the project's own. */
  async nearestWorkspace(branch: BranchRecord): Promise<WorkspaceRecord> {
    const db = this.#db
    const own = workspaceOf(db, branch)
    if (own?.status === 'ready') return own
    if (branch.parentBranchId) return this.nearestWorkspace(db.branches.get(branch.parentBranchId))
    return (await openDirectory(db, this.#workspaces, db.projects.get(db.sessions.projectIdOf(branch)).directory))
      .workspace
  }

  /** What a new worktree needs in order to hold a version of the branch, with the git HEAD that those files belong with. */
  async parentage(branch: BranchRecord, version: Version): Promise<Parentage> {
    const db = this.#db
    const heads = new Set<string>()
    for (let each: Version | undefined = version; each; each = db.versions.find(each.parents[0] ?? null))
      if (each.head) heads.add(each.head)
    const { createdAt: since } = db.branches.get(db.sessions.get(branch.sessionId).mainBranchId)
    const workspaceId = (await this.nearestWorkspace(branch)).id
    return { workspaceId, earlierId: branch.workspaceId, snapshot: version.snapshot, heads: [...heads], since }
  }

  async #look<Result>(
    branchId: string,
    include: readonly string[] | undefined,
    use: (version: Version, workspace?: Workspace) => Promise<Result>,
  ): Promise<Result> {
    const db = this.#db
    const latest = (): BranchRecord => db.branches.get(branchId)
    const lastSaved = (): Promise<Result> => {
      const saved = db.versions.get(latest().versionId)
      return use({ ...saved, id: newId(), parents: [saved.id] })
    }
    const record = workspaceOf(db, latest())
    if (!record || (record.status === 'creating' && latest().versionId)) return lastSaved()
    const workspace = this.#workspaces.get(record.id)
    if (record.status === 'creating') await whenSetUp(workspace)
    try {
      return await workspace.read(async (tracker) => {
        const snapshot = await tracker.snapshot(include)
        return use({ id: newId(), snapshot, parents: present(latest().versionId) }, workspace)
      })
    } catch (error) {
      if (workspaceOf(db, latest())) throw error
      // The worktree was removed meanwhile, which saved its files.
      return lastSaved()
    }
  }
}
