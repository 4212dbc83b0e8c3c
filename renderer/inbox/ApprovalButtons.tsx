import { useState, type ReactNode } from 'react'
import type { Approval } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { AnswerField } from './AnswerField.tsx'

export function ApprovalButtons({ approval: { id, kind, rule } }: { approval: Approval }): ReactNode {
  const [reason, setReason] = useState('')
  const isPlan = kind === 'plan'
  const allow = (decision: 'allow' | 'always') => () => attempt(api.inbox.answer({ id, decision }))
  const deny = (): void => attempt(api.inbox.answer({ id, decision: 'deny', reason }))

  return (
    <div className="row wrap approval-buttons">
      <Button small variant="primary" onClick={allow('allow')}>
        {isPlan ? 'Accept and start' : 'Allow'}
      </Button>
      {rule && (
        <Button small title={`Allow ${rule} in this project without asking`} onClick={allow('always')}>
          Always allow <code className="truncate">{rule}</code>
        </Button>
      )}
      <Button small onClick={deny}>
        {isPlan ? 'Keep planning' : 'Deny'}
      </Button>
      <AnswerField
        label={isPlan ? 'What to change' : 'Reason to deny'}
        placeholder={`Or say ${isPlan ? 'what to change' : 'why not'}, and press Enter`}
        value={reason}
        onChange={setReason}
        onEnter={deny}
      />
    </div>
  )
}
