import type { ApproveMode } from '../../shared/settings.ts'
import type { Coverage } from '../agents/approval-rules.ts'
import { onlyReads, type Place } from '../agents/consent/only-reads.ts'
import type { ApprovalRequest } from '../agents/turn.ts'
import { coversHost } from '../sandbox/host-rules.ts'

/** What the user has allowed beforehand. */
export interface Leave {
  readonly mode: ApproveMode
  readonly rules: readonly string[]
  readonly hosts: readonly string[]
  /** Another agent names its tools as it likes, so its `merge_branches` is Pleach's own only where that is lent. */
  readonly isBuiltIn: boolean
}

/** Without `coverage` no rule counts, which spares most calls the parsing. */
export function runsUnasked(request: ApprovalRequest, leave: Leave, coverage?: Coverage): boolean {
  const { mode, rules, hosts, isBuiltIn } = leave
  // A mode says what the agent may do, not what it may cost.
  if (request.kind === 'price') return false
  if (mode === 'all') return true
  if (request.kind === 'host') return coversHost(hosts, request.detail)
  // No rule opens the way out: the model may have rewritten what an allowed command, such as `npm test`, runs.
  if (request.outside !== undefined) return false
  if (request.kind === 'edit') return mode !== 'ask'
  const isOwn = isBuiltIn || request.isLent === true
  const canBeReverted = request.sandboxed === true || (isOwn && ['merge_branches', 'sub_agent'].includes(request.tool))
  return (mode === 'auto' && request.kind !== 'secret' && canBeReverted) || coverage?.isAllowedBy(rules) === true
}

/** Whether plan mode bars the call. */
export async function mayWrite({ kind, detail, outside }: ApprovalRequest, place: Place | undefined): Promise<boolean> {
  if (kind === 'shell') return outside !== undefined || !place || !(await onlyReads(detail, place))
  return kind === 'edit' || kind === 'other'
}
