import { FlaskConical, MessagesSquare, RotateCcw } from 'lucide-react'
import type { ReactNode } from 'react'
import type { CheckState } from '../../shared/checks.ts'
import type { MergeOutcome } from '../../shared/contract/operations.ts'
import { CheckOutput } from '../checks/CheckOutput.tsx'
import { CheckBadge } from '../checks/marks.tsx'
import { Button } from '../ui/Button.tsx'
import { Badge, Notice } from '../ui/marks.tsx'
import { BranchName } from './BranchName.tsx'
import { contextEditOf, editContext, type Carried } from './context-edits.ts'
import type { Page } from './PlanView.tsx'

function ContextField({ carried }: { carried: Carried }): ReactNode {
  const { branchId, label, context } = carried
  const edit = contextEditOf(branchId)
  return (
    <div className="field">
      <div className="row carried-name">
        <BranchName branchId={branchId} />
        <span className="grow" />
        {edit && (
          <Button small variant="ghost" icon={RotateCcw} onClick={() => editContext(carried, context)}>
            Start over
          </Button>
        )}
      </div>
      {edit && edit.original !== context && (
        <Notice tone="warning">This branch has done more since your edit, which does not tell of that.</Notice>
      )}
      <textarea
        className="input carried"
        aria-label={`Context from ${label}`}
        value={edit?.text ?? context}
        onChange={(event) => editContext(carried, event.target.value)}
      />
    </div>
  )
}

export function contextPage({ carried }: MergeOutcome): Page {
  const content = (
    <div className="plan-page">
      <p className="muted">This is what the next turn will know of each branch. Edit it as you like.</p>
      {carried.map((each) => (
        <ContextField key={each.branchId} carried={each} />
      ))}
    </div>
  )
  const edited = carried.some(({ branchId }) => contextEditOf(branchId))
  return {
    id: 'context',
    label: 'Context to carry',
    icon: MessagesSquare,
    badge: edited && <Badge>Edited</Badge>,
    content,
  }
}

export function checkPage(checkCommand: string, check: CheckState | null): Page {
  return {
    id: 'check',
    label: 'Check',
    icon: FlaskConical,
    badge: <CheckBadge status={check?.status} />,
    content: (
      <div className="plan-page">
        <p className="muted">
          The check runs <code>{checkCommand}</code> on the merged files in a worktree of its own. Your folder is not
          touched.
        </p>
        <CheckOutput check={check} />
      </div>
    ),
  }
}
