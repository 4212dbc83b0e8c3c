import { useState, type KeyboardEvent, type ReactNode } from 'react'
import type { Approval } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'

export function ApprovalButtons({ approval: { id, rule } }: { approval: Approval }): ReactNode {
  const [reason, setReason] = useState('')
  const allow = (decision: 'allow' | 'always') => () => attempt(api.inbox.answer({ id, decision }))
  const deny = (): void => attempt(api.inbox.answer({ id, decision: 'deny', reason }))

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing || (event.key !== 'Enter' && event.key !== 'Escape')) return
    // Otherwise Esc would stop the turn, and Enter send a form around the card.
    event.preventDefault()
    if (event.key === 'Enter') deny()
    else setReason('')
  }

  return (
    <div className="row wrap approval-buttons">
      <Button small variant="primary" onClick={allow('allow')}>
        Allow
      </Button>
      {rule && (
        <Button small title={`Allow ${rule} in this project without asking`} onClick={allow('always')}>
          Always allow <code className="truncate">{rule}</code>
        </Button>
      )}
      <Button small onClick={deny}>
        Deny
      </Button>
      <input
        className="input small"
        aria-label="Reason to deny"
        placeholder="Or say why not, and press Enter"
        dir="auto"
        value={reason}
        onChange={(event) => setReason(event.target.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  )
}
