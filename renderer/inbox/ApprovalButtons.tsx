import type { ReactNode } from 'react'
import type { Approval } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'

export function ApprovalButtons({ approval: { id, rule } }: { approval: Approval }): ReactNode {
  const answer = (decision: 'allow' | 'always' | 'deny') => () => attempt(api.inbox.answer({ id, decision }))
  return (
    <div className="row wrap approval-buttons">
      <Button small variant="primary" onClick={answer('allow')}>
        Allow
      </Button>
      {rule && (
        <Button small title={`Run ${rule} in this project without asking`} onClick={answer('always')}>
          Always allow <code className="truncate">{rule}</code>
        </Button>
      )}
      <Button small onClick={answer('deny')}>
        Deny
      </Button>
    </div>
  )
}
