import type { ReactNode } from 'react'
import type { Workspace } from '../../shared/projects.ts'
import { useProgress } from '../state/projects.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Spinner } from '../ui/states.tsx'
import { useReadableName } from './owners.ts'
import { cancelWork, workWords } from './progress.ts'
import './worktrees.css'

interface Props {
  workspace: Workspace
  /** Also say what the work is, and on which worktree. A dialog's title does that by itself. */
  titled?: boolean
  /** More buttons. */
  children?: ReactNode
}

/** The step under way in a worktree, if any, with its Cancel. */
export function ProgressNotice({ workspace, titled, children }: Props): ReactNode {
  const progress = useProgress(workspace.id)
  const name = useReadableName(workspace)
  if (!progress) return null
  const { doing, noun } = workWords[progress.action]
  return (
    <div className="notice worktree-progress">
      <Spinner />
      <span className="row grow" role="status">
        {titled && (
          <span className="truncate">
            {doing} {name}
          </span>
        )}
        <span className={titled ? 'grow truncate muted' : 'truncate'}>{progress.text}…</span>
      </span>
      {children}
      <Button small disabled={!progress.cancellable} onClick={() => attempt(cancelWork(progress))}>
        Cancel {noun}
      </Button>
    </div>
  )
}
