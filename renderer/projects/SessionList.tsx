import { ChevronRight, CircleAlert, CircleCheck, GitBranch, Pin } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import { useShallow } from 'zustand/react/shallow'
import type { Session } from '../../shared/sessions.ts'
import { useInbox } from '../state/inbox.ts'
import { Fold, useFold } from '../ui/Fold.tsx'
import { SideRow } from '../ui/SideRow.tsx'
import { useProjects, useWorkspace } from '../state/projects.ts'
import { Age } from '../ui/Age.tsx'
import { attempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Spinner } from '../ui/states.tsx'
import { sessionMenu } from '../actions/sessions.ts'
import { openSession, useSession } from '../state/session.ts'
import { useWorkspacesUnder } from '../worktrees/owners.ts'
import { hasFailed, WorkspaceRow } from '../worktrees/WorkspaceRow.tsx'

const groups = [
  { group: 'needs-you', label: 'Needs you' },
  { group: 'running', label: 'Running' },
  { group: 'idle', label: 'Idle' },
  { group: 'archived', label: 'Archived' },
] as const

function groupOf({ archived, activity }: Session): (typeof groups)[number]['group'] {
  return archived && activity === 'idle' ? 'archived' : activity
}

function Mark({ session }: { session: Session }): ReactNode {
  const inWorktree = useWorkspace(session.workspaceId)?.kind === 'worktree'
  const unseen = useInbox((items) => items.some(({ sessionId }) => sessionId === session.id))
  if (session.activity === 'needs-you') return null
  if (session.activity === 'running') return <Spinner />
  if (unseen) return <CircleCheck className="unseen" role="img" aria-label="Finished" />
  if (session.pinned) return <Pin role="img" aria-label="Pinned" />
  return inWorktree && <GitBranch role="img" aria-label="In a worktree" />
}

const SessionRow = memo(function SessionRow({ session }: { session: Session }): ReactNode {
  const current = useSession((state) => state.session?.id === session.id)
  const worktrees = useWorkspacesUnder(session.id)
  const [open, toggle] = useFold(`${session.id}/worktrees`, false)
  const failures = worktrees.filter(hasFailed).length
  const summary = `${plural(worktrees.length, 'worktree')}${failures > 0 ? `, ${failures} failed` : ''}`
  const fold = worktrees.length > 0 && (
    <button
      type="button"
      className="side-fold"
      aria-label={summary}
      title={summary}
      aria-expanded={open}
      onClick={toggle}
    >
      {failures > 0 ? <CircleAlert className="failed" /> : <ChevronRight className="chevron" />}
      {worktrees.length}
    </button>
  )
  return (
    <li>
      <SideRow
        name={session.title}
        menu={sessionMenu(session)}
        aside={fold}
        title={session.title}
        aria-current={current}
        onClick={() => attempt(openSession(session.id))}
      >
        <span className={`side-mark ${session.activity}`}>
          <Mark session={session} />
        </span>
        <span className="grow truncate">{session.title}</span>
        <Age className="side-meta" time={session.updatedAt} />
      </SideRow>
      {open && fold && (
        <ul className="side-owned" aria-label={`Worktrees of ${session.title}`}>
          {worktrees.map((workspace) => (
            <WorkspaceRow key={workspace.id} workspace={workspace} />
          ))}
        </ul>
      )}
    </li>
  )
})

export function SessionList({ projectId }: { projectId: string }): ReactNode {
  const sessions = useProjects(
    useShallow((state) => state.sessions.filter((session) => session.projectId === projectId)),
  )
  const sorted = sessions.toSorted((a, b) => Number(b.pinned) - Number(a.pinned) || b.updatedAt - a.updatedAt)
  if (sessions.length === 0) return <p className="side-note">No sessions yet.</p>
  return groups.map(({ group, label }) => {
    const members = sorted.filter((session) => groupOf(session) === group)
    return (
      <Fold
        key={group}
        id={`${projectId}/${group}`}
        label={label}
        count={members.length}
        startsOpen={group !== 'archived'}
      >
        {members.map((session) => (
          <SessionRow key={session.id} session={session} />
        ))}
      </Fold>
    )
  })
}
