import { existsSync } from 'node:fs'
import type { CheckMark, CheckStatus, SessionChecks } from '../../shared/checks.ts'
import type { Db } from '../db/database.ts'
import { type BranchFiles, workspaceOf } from '../graph/branch-files.ts'
import type { BranchLocks } from '../graph/branch-locks.ts'
import { filesIdOf } from './checked-files.ts'
import { checkId, type Checks } from './checks.ts'
import { checkInForce } from './command.ts'
import type { Outlook } from './outlook.ts'

interface MarkNeeds {
  readonly db: Db
  readonly files: BranchFiles
  readonly locks: BranchLocks
  readonly checks: Checks
  readonly outlook: Outlook
}

/** A result belongs to files, so every commit and branch that has those files shows it. */
export async function sessionChecks(needs: MarkNeeds, sessionId: string): Promise<SessionChecks> {
  const { db, files, locks, checks, outlook } = needs
  const { projectId } = db.sessions.get(sessionId)
  const { command, withheld } = await checkInForce(db, projectId)
  const marks: Record<string, CheckMark> = {}
  const answer = { command: command?.line ?? '', awaitsTrust: Boolean(withheld), marks }
  const statuses = new Map<string, CheckStatus>(db.checks.statusesIn(projectId))
  for (const { id, status } of checks.unstored) statuses.set(id, status)
  if (!command || statuses.size === 0) return { ...answer, breakages: [], trying: [] }

  const store = await files.store({ sessionId })
  const mark = async (owner: string, snapshot: string): Promise<void> => {
    const id = checkId(projectId, await filesIdOf(store, snapshot), command)
    const status = statuses.get(id)
    if (status) marks[owner] = { id, status }
  }
  const kept = db.commits.withBackups(sessionId)
  for (const { id, snapshot } of db.versions.of(sessionId)) if (kept.has(id)) await mark(id, snapshot)
  for (const branch of db.branches.of(sessionId)) {
    const workspace = workspaceOf(db, branch)
    if (!branch.versionId || locks.isBusy(branch.id) || (workspace && !existsSync(workspace.directory))) continue
    await mark(branch.id, (await files.present(branch.id)).snapshot)
  }
  return { ...answer, breakages: outlook.breakagesOf(sessionId), trying: outlook.tryingIn(sessionId) }
}
