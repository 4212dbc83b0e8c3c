import { Clock, Pencil, X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Branch, QueuedMessage } from '../../shared/sessions.ts'
import { focusComposer } from '../actions/chat.ts'
import { api } from '../host/api.ts'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Badge } from '../ui/marks.tsx'

export function Queue({ branch }: { branch: Branch }): ReactNode {
  if (branch.queue.length === 0) return null
  async function edit({ id }: QueuedMessage): Promise<void> {
    await api.turns.unqueue({ id, keep: true })
    focusComposer(branch.id)
  }
  return (
    <ul className="dock-card queue" aria-label="Queued messages">
      {branch.queue.map((message) => (
        <li key={message.id} className="row">
          <Clock className="muted" />
          <span className="grow truncate">{message.text}</span>
          {message.imageCount > 0 && <Badge>{plural(message.imageCount, 'image')}</Badge>}
          <IconButton small icon={Pencil} label="Edit queued message" onClick={() => attempt(edit(message))} />
          <IconButton
            small
            icon={X}
            label="Remove queued message"
            onClick={() => attempt(api.turns.unqueue({ id: message.id }))}
          />
        </li>
      ))}
    </ul>
  )
}
