import { isDeepStrictEqual } from 'node:util'
import { PleachError } from '../../shared/errors.ts'
import type { ApproveMode, Settings } from '../../shared/settings.ts'
import { newBranch, type BranchRecord } from '../db/branches.ts'
import type { CommitOf } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { SessionRecord } from '../db/sessions.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { Variables } from '../system/environment.ts'
import { newId } from '../system/ids.ts'
import type { WorktreeMaker } from '../workspaces/create/maker.ts'
import type { BranchFiles } from './branch-files.ts'
import type { BranchLocks } from './branch-locks.ts'
import { dropGitObjects } from './manifests.ts'

export function startSession(db: Db, workspace: WorkspaceRecord, subfolder: string): SessionRecord {
  const { id: workspaceId, projectId } = workspace
  const id = newId()
  const main = newBranch({ sessionId: id, name: 'main', label: 'main', kind: 'main', workspaceId })
  const fresh = { title: 'New session', titled: false, pinned: false, archived: false, updatedAt: Date.now() }
  const session = { id, projectId, workspaceId, subfolder, mainBranchId: main.id, ...fresh }
  db.transaction(() => {
    db.sessions.put(session)
    db.branches.put(main)
  })
  return session
}

export async function createSession(
  db: Db,
  maker: WorktreeMaker,
  input: { workspaceId: string; subfolder: string; inWorktree?: boolean },
): Promise<SessionRecord> {
  const asked = db.workspaces.get(input.workspaceId)
  if (asked.status === 'removed')
    throw new PleachError('RefusedError', `The worktree ${asked.name} was removed. Pick another workspace.`)
  const { projectId } = asked
  const inWorktree =
    input.inWorktree ?? (asked.kind === 'local' && db.projects.settingsOf(projectId).newSessionsInWorktree)
  return startSession(db, inWorktree ? (await maker.create({ projectId })).record : asked, input.subfolder)
}

/** Marks a session as just used. Its first message names it, and ends its following of the setting for approvals. */
export function touchSession(db: Db, sessionId: string, title: string, { approve }: Settings): void {
  const { titled, defaults = { approve } } = db.sessions.get(sessionId)
  const naming = !titled && { title, titled: true }
  db.sessions.update(sessionId, { updatedAt: Date.now(), archived: false, defaults, ...naming })
}

/** Who answers on a branch, and how. A null model is the one that the environment or the settings name. */
type Choices = { agent: string; approve: ApproveMode; model: string | null }

export function choicesOf(db: Db, branch: BranchRecord, settings: Settings, env: Variables = {}): Choices {
  const { defaults } = db.sessions.get(branch.sessionId)
  return {
    agent: branch.agent ?? defaults?.agent ?? settings.agent,
    approve: branch.approve ?? defaults?.approve ?? settings.approve,
    model: branch.model ?? (env.PLEACH_MODEL ? null : (defaults?.model ?? null)),
  }
}

/** A branch's `agentOptions`, with more choices for one agent. */
export function withOptions(
  { agentOptions }: BranchRecord,
  agent: string,
  chosen: Readonly<Record<string, string>>,
): BranchRecord['agentOptions'] {
  if (Object.keys(chosen).length === 0) return agentOptions
  return { ...agentOptions, [agent]: { ...agentOptions?.[agent], ...chosen } }
}

/** Once the default agent or model has answered, the session keeps it. Until then a wrong setting can be mended. */
export function keepDefaults(db: Db, turn: CommitOf<'turn'>, { approve, agent, model }: Settings): void {
  const { defaults } = db.sessions.get(turn.sessionId)
  const used = { ...(turn.agent === agent && { agent }), ...(model && turn.model === model && { model }) }
  const kept = { approve, ...used, ...defaults }
  if (!isDeepStrictEqual(kept, defaults)) db.sessions.update(turn.sessionId, { defaults: kept })
}

export async function deleteSession(db: Db, locks: BranchLocks, files: BranchFiles, sessionId: string): Promise<void> {
  const { projectId, title, continues } = db.sessions.get(sessionId)
  const store = await files.store({ sessionId })
  if (db.branches.of(sessionId).some(({ id }) => locks.isBusy(id))) {
    throw new PleachError('BusyError', `Cannot delete "${title}": an agent is running in it. Stop it first.`)
  }
  const kept = new Set([...db.commits.of(sessionId), ...db.versions.of(sessionId)].map(({ id }) => id))
  db.transaction(() => {
    // The worktrees that it removed stay in the undo log, since they may hold the only copy of some work.
    for (const operation of db.operations.of(projectId).filter((it) => it.sessionId === sessionId)) {
      const effects = operation.effects.filter(({ type }) => type !== 'standing')
      const orphan =
        operation.commitId && ({ kind: 'worktree-remove', title: `Removed the worktrees of "${title}"` } as const)
      if (effects.length === 0) db.operations.delete(operation.id)
      else db.operations.update(operation.id, { ...orphan, effects, commitId: null, sessionId: null, branchId: null })
    }
    db.sessions.delete(sessionId)
    // The user began that conversation, so it is offered again.
    if (continues) db.agentSessions.delete(continues.id)
  })
  await store.drop([...kept])
  await dropGitObjects(db, projectId, [...kept])
}
