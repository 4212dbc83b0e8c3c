import {
  Archive,
  ArchiveRestore,
  FolderSync,
  FolderX,
  GitMerge,
  GitPullRequestArrow,
  History,
  MessageSquare,
  Redo2,
  Rewind,
  Shrink,
  Undo2,
  type LucideIcon,
} from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { Operation } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { redoOperation, undoOperation } from '../actions/operations.ts'
import { useProjects } from '../state/projects.ts'
import { openSession, selectCommit, useSession } from '../state/session.ts'
import { Age } from '../ui/Age.tsx'
import { Button } from '../ui/Button.tsx'
import { attempt, useAttempt } from '../ui/errors.ts'
import { Badge } from '../ui/marks.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import '../review/panels.css'
import './history.css'

const pageSize = 100

const kinds: Record<Operation['kind'], { name: string; icon: LucideIcon }> = {
  turn: { name: 'Turn', icon: MessageSquare },
  revert: { name: 'Revert', icon: Undo2 },
  rewind: { name: 'Rewind', icon: Rewind },
  merge: { name: 'Merge', icon: GitMerge },
  compaction: { name: 'Compaction', icon: Shrink },
  'worktree-remove': { name: 'Removal', icon: FolderX },
  'worktree-reset': { name: 'Reset', icon: FolderSync },
  discard: { name: 'Discard', icon: Archive },
  reopen: { name: 'Restore', icon: ArchiveRestore },
  land: { name: 'Landing', icon: GitPullRequestArrow },
}

async function showCommit({ sessionId, commitId }: Operation): Promise<void> {
  if (sessionId !== null && sessionId !== useSession.getState().session?.id) await openSession(sessionId)
  selectCommit(commitId)
}

/** What an entry's Undo would change, where that may not be the chat on show: another session, or one of several branches. */
function usePlaceOf({ sessionId, branchId }: Operation): string | undefined {
  const { session, branches } = useSession()
  const other = useProjects(({ sessions }) => sessions.find(({ id }) => id === sessionId && id !== session?.id))
  return other?.title ?? (branches.length > 1 ? branches.find(({ id }) => id === branchId)?.label : undefined)
}

function Entry({ operation }: { operation: Operation }): ReactNode {
  const { id, title, undone, setAside, expired, createdAt } = operation
  const { name, icon: Icon } = kinds[operation.kind]
  const place = usePlaceOf(operation)
  const [busy, start] = useAttempt()
  const verb = undone ? 'Redo' : 'Undo'
  const facts = [undone ? `${name}, undone` : name, place]
  return (
    <li className="history-entry" data-undone={undone && !setAside} data-set-aside={setAside}>
      <Icon className="muted" />
      <button
        type="button"
        className="grow"
        title={title}
        disabled={operation.commitId === null}
        onClick={() => attempt(showCommit(operation))}
      >
        <span className="operation-title truncate">{title}</span>
        <span className="muted small truncate">
          {facts.filter(Boolean).join(' · ')} · <Age time={createdAt} />
        </span>
      </button>
      {setAside ? (
        <Badge title="A rewind took it off its branch, so it can be neither undone nor redone">Set aside</Badge>
      ) : expired ? (
        <Badge title="Clean-up dropped its backups">Expired</Badge>
      ) : (
        <Button
          small
          variant="ghost"
          icon={undone ? Redo2 : Undo2}
          busy={busy}
          aria-label={`${verb} ${title}`}
          onClick={() => start(() => (undone ? redoOperation : undoOperation)({ id }))}
        >
          {verb}
        </Button>
      )}
    </li>
  )
}

/** The project's undo log, newest first. */
export function HistoryPanel(): ReactNode {
  const projectId = useSession(({ session }) => session?.projectId)
  const [limit, setLimit] = useState(pageSize)
  const load = useLoad(projectId ?? '', async () => (projectId ? api.operations.list({ projectId, limit }) : []), [
    'operations.changed',
  ])

  function showOlder(): void {
    setLimit(limit + pageSize)
    load.reload()
  }

  return (
    <Loaded load={load}>
      {(operations) =>
        operations.length === 0 ? (
          <Empty icon={History} title="Nothing to undo yet">
            Turns, reverts, rewinds and merges are listed here, and each can be undone.
          </Empty>
        ) : (
          <div className="side-panel">
            <div className="side-body">
              <ol aria-label="Operations">
                {operations.map((operation) => (
                  <Entry key={operation.id} operation={operation} />
                ))}
              </ol>
              {operations.length === limit && (
                <button type="button" className="list-row muted" onClick={showOlder}>
                  Show older
                </button>
              )}
            </div>
          </div>
        )
      }
    </Loaded>
  )
}
