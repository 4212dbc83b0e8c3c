import { pick } from 'es-toolkit'
import { PleachError } from '../../shared/errors.ts'
import { newBranch, type BranchRecord } from '../db/branches.ts'
import { isImported, type CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { newId } from '../system/ids.ts'
import type { BranchFiles } from './branch-files.ts'
import { requireBackups } from './manifests.ts'

const slugLength = 24

function gitBranchName(kind: 'sub' | 'fork', baseId: string | null, label: string): string {
  const slug = label
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]+/gu, '-')
    .slice(0, slugLength)
    .replaceAll(/^-|-$/g, '')
    .toWellFormed()
  return `pleach/${kind}_${baseId?.slice(0, 8)}_${slug || 'task'}_${newId().slice(0, 6)}`
}

/** A new version with a commit's files, for a branch to start from. */
export function versionAt(db: Db, files: BranchFiles, commit: CommitRecord): Promise<string> {
  const running = `"${commit.title}" is still running. Wait for it, or start from the commit before it.`
  if (commit.status === 'running') throw new PleachError('BusyError', running)
  if (!isImported(commit)) requireBackups(commit)
  return files.keep(commit, { ...db.versions.get(commit.id), id: newId(), parents: [commit.id] })
}

type Start = Pick<BranchRecord, 'kind' | 'label' | 'baseId' | 'versionId'> & Partial<BranchRecord>

/** Adds a branch that starts at a commit and a version of the files. Its worktree comes when it is first needed. */
export function branchOff(db: Db, parent: BranchRecord, start: Start): BranchRecord {
  const { kind, label, baseId, versionId } = start
  const branch = newBranch({
    ...pick(parent, ['sessionId', 'model', 'effort', 'agent', 'approve', 'planning', 'agentOptions']),
    name: gitBranchName(kind === 'fork' ? 'fork' : 'sub', baseId, label),
    parentBranchId: parent.id,
    ...(kind === 'fork' && { role: parent.role }),
    headId: baseId,
    startVersionId: versionId,
    depth: parent.depth + (kind === 'sub-agent' ? 1 : 0),
    ...start,
  })
  return db.branches.put(branch)
}

export function requireSameSession(branch: BranchRecord, commit: CommitRecord): void {
  if (branch.sessionId !== commit.sessionId)
    throw new PleachError('InvalidInputError', `The commit ${commit.id} belongs to another session.`)
}
