import { memo, type ReactNode } from 'react'
import { useShallow } from 'zustand/react/shallow'
import type { Commit } from '../../shared/sessions.ts'
import { useSession } from '../state/session.ts'
import { CommitActions } from './CommitActions.tsx'
import { CommitView } from './CommitView.tsx'
import { SubAgentCards } from './SubAgentCards.tsx'

interface ChatEntryProps {
  commit: Commit
  branchId: string
  last: boolean
  /** A search or a jump led here. */
  marked: boolean
}

/** A commit in a branch's chat, with its actions and the sub-agents that started from it. */
export const ChatEntry = memo(function ChatEntry({ commit, branchId, last, marked }: ChatEntryProps): ReactNode {
  const subAgents = useSession(
    useShallow(({ branches }) =>
      branches.filter(
        ({ kind, parentBranchId, baseId }) =>
          kind === 'sub-agent' && parentBranchId === branchId && baseId === commit.id,
      ),
    ),
  )
  return (
    <div className="chat-column chat-entry">
      {commit.kind !== 'root' && (
        <article
          className={marked ? 'marked' : undefined}
          data-last={last && commit.status !== 'running'}
          aria-label={commit.title}
        >
          <CommitView commit={commit} actions={<CommitActions commit={commit} branchId={branchId} />} />
        </article>
      )}
      {subAgents.length > 0 && <SubAgentCards parentId={branchId} subAgents={subAgents} />}
    </div>
  )
})
