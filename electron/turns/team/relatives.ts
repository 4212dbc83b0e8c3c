import { PleachError } from '../../../shared/errors.ts'
import { findBranch } from '../../../shared/find-branch.ts'
import type { BranchRecord } from '../../db/branches.ts'
import type { Db } from '../../db/database.ts'
import { conversationOf } from '../../graph/lines.ts'

/**
 * A sub-agent of `leadId`, or of its sub-agents, by name or label. A fork's model remembers those that were started
 * before the fork. It may read and merge them, which leaves them as they are, but not direct them.
 */
export function findSubAgent(db: Db, leadId: string, name: string, purpose: 'read' | 'direct'): BranchRecord {
  const lead = db.branches.get(leadId)
  const remembered = new Set(conversationOf(db, lead).map(({ id }) => id))
  const descends = (branch: BranchRecord, inherited: boolean): boolean => {
    const { kind, parentBranchId, baseId } = branch
    if (kind !== 'sub-agent' || !parentBranchId) return false
    if (parentBranchId === leadId || (inherited && remembered.has(baseId ?? ''))) return true
    return descends(db.branches.get(parentBranchId), inherited)
  }
  const all = db.branches.of(lead.sessionId)
  const own = all.filter((branch) => descends(branch, false))
  const known = all.filter((branch) => descends(branch, true))
  const isAmong = (branches: BranchRecord[]): boolean =>
    branches.some((it) => [it.id, it.name, it.label].includes(name))
  if (isAmong(own)) return findBranch(own, name)
  if (isAmong(known) && purpose === 'read') return findBranch(known, name)
  const why = isAmong(known)
    ? `"${name}" belongs to the branch that this one was forked from. You can only read and merge it.`
    : `"${name}" is not one of your sub-agents. You have: ${known.map((branch) => branch.name).join(', ') || 'none'}.`
  throw new PleachError('NotFoundError', why)
}
