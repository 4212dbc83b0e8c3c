import type { ReactNode } from 'react'
import type { Workspace } from '../../shared/projects.ts'
import { useProgress } from '../projects/store.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Spinner } from '../ui/states.tsx'
import { cancelWork, workWords } from './progress.ts'
import './worktrees.css'

/** The work under way on a worktree, if any, with its Cancel. `children` are more buttons. */
export function ProgressNotice({ workspace, children }: { workspace: Workspace; children?: ReactNode }): ReactNode {
  const progress = useProgress(workspace.id)
  if (!progress) return null
  const { doing, noun } = workWords[progress.action]
  return (
    <div className="notice worktree-progress">
      <Spinner />
      <span className="row grow" role="status">
        <span className="truncate">
          {doing} {workspace.name}
        </span>
        <span className="grow truncate muted">{progress.text}…</span>
      </span>
      {children}
      <Button small disabled={!progress.cancellable} onClick={() => attempt(cancelWork(progress))}>
        Cancel {noun}
      </Button>
    </div>
  )
}
