import { isString, pickBy } from 'es-toolkit'
import type { SpawnInput } from '../../shared/contract/turns.ts'
import { PleachError } from '../../shared/errors.ts'
import type { BranchRecord } from '../db/branches.ts'
import { isImported } from '../db/commits.ts'
import { branchOff, requireSameSession, versionAt } from '../graph/branching.ts'
import { withOptions } from '../graph/sessions.ts'
import type { Uses } from './needs.ts'
import { titleOf, type Runner } from './runner.ts'

const laterFiles = 'The files are as they were when this conversation came into Pleach, so they may hold later work.'

/** A sub-agent's branch, with its parent's files of this moment, or a commit's. Its first turn makes its worktree. */
export async function branchOffSubAgent(
  { db, files, settings }: Uses<'db' | 'files' | 'settings'>,
  input: SpawnInput,
  runner: Runner,
  groupId: string | null,
): Promise<BranchRecord> {
  const deepest = settings().subAgents.depth
  const refusal = `Sub-agents nest ${deepest} deep at most. Raise subAgents.depth, or spawn from a branch nearer the top.`
  if (db.branches.get(input.branchId).depth >= deepest) throw new PleachError('LimitExceededError', refusal)
  await files.ensureRoot(input.branchId)
  const from = input.fromCommitId ? db.commits.resolve(input.fromCommitId) : null
  if (from) requireSameSession(db.branches.get(input.branchId), from)
  const versionId = await (from ? versionAt(db, files, from) : files.markPresent(db.branches.get(input.branchId)))
  const parent = db.branches.get(input.branchId)
  const chosen = runner.model || runner.command ? {} : pickBy({ model: input.model, effort: input.effort }, isString)
  return branchOff(db, parent, {
    kind: 'sub-agent',
    label: input.label?.trim() || titleOf(runner.prompt).replace(/^!/, '').split(/\s+/).slice(0, 3).join(' '),
    baseId: from?.id ?? parent.headId,
    versionId,
    groupId,
    task: runner.prompt,
    model: runner.model?.id ?? parent.model,
    effort: input.effort ?? parent.effort,
    agent: input.agent ?? parent.agent,
    agentOptions: withOptions(parent, runner.agent, chosen),
    approve: input.approve ?? parent.approve,
  })
}

/** Starts a branch with a commit's files and conversation, in a worktree of its own. */
export async function fork(
  { db, files, locks, operations }: Uses<'db' | 'files' | 'locks' | 'operations'>,
  input: { commitId: string; branchId?: string; label?: string },
): Promise<{ branchId: string; branch: string; directory: string }> {
  const commit = db.commits.resolve(input.commitId)
  const parent = db.branches.get(input.branchId ?? commit.branchId)
  requireSameSession(parent, commit)
  await files.verified(commit.branchId)
  const versionId = await versionAt(db, files, commit)
  const label =
    input.label?.trim() || `fork ${db.branches.of(parent.sessionId).filter(({ kind }) => kind === 'fork').length + 1}`
  const news = isImported(commit) ? [laterFiles] : []
  const { id, name } = branchOff(db, parent, { kind: 'fork', label, baseId: commit.id, versionId, news })
  const { record } = await locks.hold(id, (held) => operations.ensureWorkspace(held))
  return { branchId: id, branch: name, directory: record.directory }
}
