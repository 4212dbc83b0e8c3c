import { Square } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { wishOf } from '../../shared/approval-words.ts'
import { ApprovalBody } from '../inbox/ApprovalBody.tsx'
import { useInbox } from '../state/inbox.ts'
import { useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { Spinner } from '../ui/states.tsx'

/** Mounted while an agent resolves conflicts. The dialog covers the chat, so its questions and Stop are here. */
export function AgentProgress({ into, onStop }: { into: string; onStop: () => void }): ReactNode {
  const [earlierIds] = useState(() => new Set(useSession.getState().branches.map(({ id }) => id)))
  const resolver = useSession(({ branches }) =>
    branches.find(({ id, parentBranchId }) => parentBranchId === into && !earlierIds.has(id)),
  )
  const approval = useInbox().find((item) => item.approval && item.branchId === resolver?.id)?.approval
  return (
    <div className="agent-progress stack">
      <div className="row">
        <Spinner />
        <span className="grow" role="status">
          {approval
            ? `The agent ${wishOf(approval)?.wants ?? `asks to use ${approval.tool}`}`
            : (resolver?.statusText ?? 'An agent is resolving the conflicts in a worktree of its own…')}
        </span>
        <Button small icon={Square} onClick={onStop}>
          Stop
        </Button>
      </div>
      {approval && <ApprovalBody approval={approval} />}
    </div>
  )
}
