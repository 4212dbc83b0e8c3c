import { useState, type ReactNode } from 'react'
import type { Branch } from '../../shared/sessions.ts'
import { ApprovalBody } from '../inbox/ApprovalBody.tsx'
import { ApprovalIcon, ApprovalQuestion } from '../inbox/ApprovalQuestion.tsx'
import { useInbox } from '../state/inbox.ts'
import { shortcutOf } from '../ui/accelerators.ts'
import { useSession } from '../state/session.ts'

/** One of the session's open approvals: this branch's own first, else the oldest. */
export function ApprovalCard({ branch }: { branch: Branch }): ReactNode {
  const approvals = useInbox()
    .toSorted((a, b) => a.createdAt - b.createdAt)
    .flatMap(({ approval }) => (approval?.sessionId === branch.sessionId ? approval : []))
  // What arrives never takes the place of the approval under the user's finger.
  const [shownId, setShownId] = useState<string>()
  const approval =
    approvals.find(({ id }) => id === shownId) ??
    approvals.find(({ branchId }) => branchId === branch.id) ??
    approvals[0]
  if (approval?.id !== shownId) setShownId(approval?.id)
  const asker = useSession(({ branches }) => branches.find(({ id }) => id === approval?.branchId && id !== branch.id))
  if (!approval) return null
  return (
    <section key={approval.id} className="dock-card approval-card" aria-label="Approval">
      <div className="row">
        <ApprovalIcon approval={approval} />
        <strong className="grow" role="alert">
          <ApprovalQuestion approval={approval} asker={asker?.label} />
        </strong>
        {approvals.length > 1 && <span className="muted small">1 of {approvals.length}</span>}
        <kbd title="Answer by keyboard">{shortcutOf('inbox')}</kbd>
      </div>
      <ApprovalBody approval={approval} planOnShow={!asker} />
    </section>
  )
}
