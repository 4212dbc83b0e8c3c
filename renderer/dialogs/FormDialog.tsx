import { useState, type ReactNode } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { reportError } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { closeDialog, useDialog } from './current.ts'

interface FormDialogProps {
  title: string
  description?: string
  size?: 'small' | 'medium'
  /** The label of the button that sends the form. */
  action: string
  danger?: boolean
  valid?: boolean
  submit: () => Promise<unknown>
  children: ReactNode
}

/** Closes once `submit` has worked. A failure is shown in place, with what the user typed. */
export function FormDialog({ action, danger, valid = true, submit, children, ...frame }: FormDialogProps): ReactNode {
  const [busy, setBusy] = useState(false)
  const [problem, setProblem] = useState<string | null>(null)

  function send(): void {
    if (busy || !valid) return
    const request = useDialog.getState()
    // The user may close the dialog, or open another, before the answer comes.
    const stillOpen = (): boolean => useDialog.getState() === request
    setBusy(true)
    setProblem(null)
    submit().then(
      () => stillOpen() && closeDialog(),
      (error: unknown) => {
        setBusy(false)
        if (stillOpen()) setProblem(messageOf(error))
        else reportError(error)
      },
    )
  }

  const footer = (
    <>
      <Button onClick={closeDialog}>{busy ? 'Hide' : 'Cancel'}</Button>
      <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={busy} disabled={!valid}>
        {action}
      </Button>
    </>
  )
  return (
    <Dialog {...frame} footer={footer} onClose={closeDialog} onSubmit={send}>
      {children}
      {problem && (
        <div role="alert">
          <Notice tone="danger">{problem}</Notice>
        </div>
      )}
    </Dialog>
  )
}
