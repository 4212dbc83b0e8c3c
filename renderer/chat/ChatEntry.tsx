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
  const branch = useSession(({ branches }) => branches.find(({ id }) => id === branchId))
  const subAgents = useSession(
    useShallow(({ branches }) =>
      branches.filter(
        ({ kind, parentBranchId, baseId }) =>
          kind === 'sub-agent' && parentBranchId === branchId && baseId === commit.id,
      ),
    ),
  )
  if (!branch) return null
  return (
    <div className="chat-column chat-entry">
      {commit.kind !== 'root' && (
        <article
          className={marked ? 'marked' : undefined}
          data-last={last && commit.status !== 'running'}
          aria-label={commit.title}
        >
          <CommitView
            commit={commit}
            reverted={branch.revertedIds.includes(commit.id)}
            actions={<CommitActions commit={commit} branch={branch} />}
          />
        </article>
      )}
      {subAgents.length > 0 && <SubAgentCards subAgents={subAgents} />}
    </div>
  )
})
