import { X } from 'lucide-react'
import { Dialog as Radix } from 'radix-ui'
import { useState, type ReactNode, type SubmitEvent } from 'react'
import { IconButton } from './Button.tsx'
import { recoverFocus } from './focus.ts'

interface DialogProps {
  title: string
  description?: string
  /** `large` and `full` have a fixed height. */
  size?: 'small' | 'medium' | 'large' | 'full'
  /** The body has no padding. */
  flush?: boolean
  footer?: ReactNode
  onClose: () => void
  /** Makes the dialog a form, sent by Enter or by a `type="submit"` button. */
  onSubmit?: () => void
  children?: ReactNode
}

interface ModalProps {
  className: string
  onClose: () => void
  children: ReactNode
}

/** A box above the window that holds the focus, and gives it back on closing. It is open while mounted. */
export function Modal({ className, onClose, children }: ModalProps): ReactNode {
  const [opener] = useState(document.activeElement)
  function returnFocus(event: Event): void {
    event.preventDefault()
    // What the dialog did may have put the focus somewhere better.
    if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus()
    recoverFocus()
  }
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="overlay">
          <Radix.Content
            className={`dialog ${className}`}
            aria-describedby={undefined}
            onCloseAutoFocus={returnFocus}
            onInteractOutside={keepOpenForToasts}
          >
            {children}
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  )
}

function keepOpenForToasts(event: Event): void {
  if (event.target instanceof Element && event.target.closest('[data-sonner-toaster]')) event.preventDefault()
}

export function Dialog(props: DialogProps): ReactNode {
  const { title, description, size = 'small', flush, footer, onClose, onSubmit, children } = props
  const Frame = onSubmit ? 'form' : 'div'
  function submit(event: SubmitEvent): void {
    event.preventDefault()
    onSubmit?.()
  }
  return (
    <Modal className={`size-${size}`} onClose={onClose}>
      <Frame className="dialog-frame" onSubmit={submit}>
        <div className="dialog-header">
          <Radix.Title>{title}</Radix.Title>
          {description && <p>{description}</p>}
        </div>
        {children && <div className={flush ? 'dialog-body flush' : 'dialog-body'}>{children}</div>}
        {footer && <div className="dialog-footer">{footer}</div>}
        <IconButton className="dialog-close" icon={X} label="Close" onClick={onClose} />
      </Frame>
    </Modal>
  )
}
