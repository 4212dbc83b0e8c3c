import { CircleAlert, CircleCheck, Inbox, X } from 'lucide-react'
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react'
import type { InboxItem } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { closeDialog } from '../dialogs/current.ts'
import { showChat } from '../state/layout.ts'
import { useProject } from '../state/projects.ts'
import { openSession } from '../state/session.ts'
import { Age } from '../ui/Age.tsx'
import { Button, IconButton } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { attempt } from '../ui/errors.ts'
import { plainOutput } from '../ui/plain-output.ts'
import { Empty } from '../ui/states.tsx'
import { ApprovalBody } from './ApprovalBody.tsx'
import { ApprovalIcon, ApprovalQuestion } from './ApprovalQuestion.tsx'
import './inbox.css'
import { dismissItems, useInbox } from '../state/inbox.ts'
import { projectLabel } from '../state/machines.ts'

function open({ sessionId, branchId }: InboxItem): void {
  closeDialog()
  showChat()
  attempt(openSession(sessionId, branchId))
}

function dismiss(items: InboxItem[]): void {
  attempt(dismissItems(items))
}

function answerByKey(item: InboxItem, key: string): void {
  const { approval } = item
  if (!approval) return key === 'd' ? dismiss([item]) : undefined
  if (approval.kind === 'question' && key !== 'd') return
  if (key === 'a') attempt(api.inbox.answer({ id: approval.id, decision: 'allow' }))
  if (key === 'w' && approval.rule) attempt(api.inbox.answer({ id: approval.id, decision: 'always' }))
  if (key === 'd') attempt(api.inbox.answer({ id: approval.id, decision: 'deny' }))
}

function Item({ item, current, onFocus }: { item: InboxItem; current: boolean; onFocus: () => void }): ReactNode {
  const project = useProject(item.projectId)
  const title = useRef<HTMLButtonElement>(null)
  const Icon = item.kind === 'failed' ? CircleAlert : CircleCheck
  useEffect(() => {
    if (current && !title.current?.closest('li')?.contains(document.activeElement)) title.current?.focus()
  }, [current])
  return (
    <li className={`inbox-item ${item.kind}`} onFocus={onFocus}>
      {item.approval ? (
        <ApprovalIcon approval={item.approval} role="img" aria-label={item.kind} />
      ) : (
        <Icon role="img" aria-label={item.kind} />
      )}
      <div className="grow stack">
        <div className="row">
          <button ref={title} type="button" className="inbox-title truncate" onClick={() => open(item)}>
            {item.branchLabel && `${item.branchLabel} · `}
            {item.sessionTitle}
          </button>
          <span className="grow truncate muted small">{project && projectLabel(project)}</span>
          <Age className="muted small" time={item.createdAt} />
          {!item.approval && <IconButton small icon={X} label="Dismiss" onClick={() => dismiss([item])} />}
        </div>
        {item.approval ? (
          <>
            <p className="small">
              <ApprovalQuestion approval={item.approval} />
            </p>
            <ApprovalBody approval={item.approval} />
          </>
        ) : (
          <p className="inbox-text muted small">{plainOutput(item.text)}</p>
        )}
      </div>
    </li>
  )
}

export function InboxDialog(): ReactNode {
  // Oldest first, so that what arrives never takes the place of the approval under the user's finger.
  const items = useInbox().toSorted((a, b) => Number(!a.approval) - Number(!b.approval) || a.createdAt - b.createdAt)
  const [place, setPlace] = useState<{ id?: string; index: number }>({ index: 0 })
  const current = items.find(({ id }) => id === place.id) ?? items[Math.min(place.index, items.length - 1)]
  const list = useRef<HTMLUListElement>(null)
  const isWriting = useRef(false)
  const seen = items.filter(({ approval }) => !approval)

  function answer(item: InboxItem, key: string): void {
    const [first] = items
    if (item.approval || !first?.approval || key === 'd') return answerByKey(item, key)
    // Finished work has nothing to allow, so the key is for the oldest approval, once that has been on show.
    if (key !== 'a' && key !== 'w') return
    if (list.current?.parentElement?.scrollTop === 0) answerByKey(first, key)
    else setPlace({ id: first.id, index: 0 })
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent): void => {
    if (!current || event.ctrlKey || event.metaKey || event.altKey) return
    // In a reason, letters are text and not answers, even once its approval has been answered elsewhere.
    if (event.target instanceof HTMLInputElement) {
      isWriting.current = event.key !== 'Enter' && event.key !== 'Tab'
      return
    }
    if (isWriting.current && event.key.length === 1) return event.preventDefault()
    if (/^(Arrow|Tab$)/.test(event.key)) isWriting.current = false
    if (event.key.toLowerCase() === 'r') {
      event.preventDefault()
      return list.current?.children[current.approval ? items.indexOf(current) : 0]?.querySelector('input')?.focus()
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    if (!step) return event.repeat ? undefined : answer(current, event.key.toLowerCase())
    event.preventDefault()
    const index = items.indexOf(current) + step
    if (items[index]) setPlace({ id: items[index].id, index })
  })
  // The keys work wherever the focus is, as after a click on Dismiss all.
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event)
    document.addEventListener('keydown', listener)
    return () => document.removeEventListener('keydown', listener)
  }, [])

  const footer = (
    <>
      <span className="grow muted small key-hints">
        <kbd>↑↓</kbd> move <kbd>Enter</kbd> open <kbd>A</kbd> allow <kbd>W</kbd> always <kbd>D</kbd> deny or dismiss{' '}
        <kbd>R</kbd> reason
      </span>
      <Button small disabled={seen.length === 0} onClick={() => dismiss(seen)}>
        Dismiss all
      </Button>
    </>
  )
  return (
    <Dialog title="Needs you" size="medium" flush footer={current && footer} onClose={closeDialog}>
      {current ? (
        <ul ref={list} onPointerDown={() => (isWriting.current = false)}>
          {items.map((item, index) => (
            <Item
              key={item.id}
              item={item}
              current={item === current}
              onFocus={() => setPlace({ id: item.id, index })}
            />
          ))}
        </ul>
      ) : (
        <Empty icon={Inbox} title="Nothing needs you">
          Approvals, questions, failures and finished work from every project appear here.
        </Empty>
      )}
    </Dialog>
  )
}
