import { ArrowUp, Clock, CornerDownRight, CornerUpLeft, Pencil, X, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { UnsentMessage } from '../../shared/contract/sessions.ts'
import type { Branch } from '../../shared/sessions.ts'
import { focusComposer, sendMessage } from '../actions/chat.ts'
import { api } from '../host/api.ts'
import { editMessage, editQueued, isCommand, removeUnsent, useUnsent } from '../state/drafts.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { attempt, useAttempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Badge } from '../ui/marks.tsx'

interface MessageRowProps {
  icon: LucideIcon
  text: string
  imageCount: number
  /** Its buttons. */
  children: ReactNode
}

function MessageRow({ icon: Icon, text, imageCount, children }: MessageRowProps): ReactNode {
  return (
    <li className="row">
      <Icon className="muted" />
      <span className={isCommand({ text }) ? 'grow truncate mono' : 'grow truncate'} title={text}>
        {text}
      </span>
      {imageCount > 0 && <Badge>{plural(imageCount, 'image')}</Badge>}
      {children}
    </li>
  )
}

export function Queue({ branch }: { branch: Branch }): ReactNode {
  if (branch.queue.length === 0) return null
  async function edit(id: string): Promise<void> {
    await editQueued(branch.id, id)
    focusComposer(branch.id)
  }
  return (
    <ul className="dock-card queue" aria-label="Queued messages">
      {branch.queue.map(({ id, text, imageCount, steers }) => (
        <MessageRow key={id} icon={steers ? CornerDownRight : Clock} text={text} imageCount={imageCount}>
          {steers !== undefined && (
            <>
              <span className="muted small">{steers ? 'At the next step' : 'After this turn'}</span>
              <Button
                small
                variant="ghost"
                title={steers ? 'Stop the step that is running' : 'Send it at the next step'}
                onClick={() => attempt(api.turns.steer({ id, now: steers }))}
              >
                {steers ? 'Send now' : 'Steer'}
              </Button>
            </>
          )}
          <IconButton small icon={Pencil} label="Edit queued message" onClick={() => attempt(edit(id))} />
          <IconButton small icon={X} label="Remove queued message" onClick={() => attempt(api.turns.unqueue({ id }))} />
        </MessageRow>
      ))}
    </ul>
  )
}

/** The messages that came back from the queue, or made way in the composer. None runs until the user says so. */
export function Unsent({ branchId }: { branchId: string }): ReactNode {
  const messages = useUnsent(branchId)
  const [busy, start] = useAttempt()
  if (messages.length === 0) return null
  function send(chosen: UnsentMessage[]): void {
    focusComposer(branchId)
    start(async () => {
      for (const message of chosen) await sendMessage(branchId, message)
    })
  }
  function edit(message: UnsentMessage): void {
    editMessage(branchId, message)
    focusComposer(branchId)
  }
  function remove({ id }: UnsentMessage): void {
    removeUnsent(branchId, id)
    focusComposer(branchId)
  }
  return (
    <fieldset className="dock-card queue unsent" aria-label="Not sent" disabled={busy}>
      <div className="row">
        <span className="grow muted small">Not sent</span>
        {messages.length > 1 && (
          <Button small variant="ghost" onClick={() => send(messages)}>
            Send all
          </Button>
        )}
      </div>
      <ul aria-label="Unsent messages">
        {messages.map((message) => (
          <MessageRow key={message.id} icon={CornerUpLeft} text={message.text} imageCount={message.images.length}>
            <IconButton small icon={ArrowUp} label="Send unsent message" onClick={() => send([message])} />
            <IconButton small icon={Pencil} label="Edit unsent message" onClick={() => edit(message)} />
            <IconButton small icon={X} label="Remove unsent message" onClick={() => remove(message)} />
          </MessageRow>
        ))}
      </ul>
    </fieldset>
  )
}
