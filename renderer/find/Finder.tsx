import { Command } from 'cmdk'
import { Search } from 'lucide-react'
import { Dialog } from 'radix-ui'
import type { ReactNode } from 'react'
import { closeDialog } from '../dialogs/current.ts'
import { Modal } from '../ui/Dialog.tsx'
import '../ui/finder.css'

interface FinderProps {
  title: string
  placeholder: string
  query: string
  onQuery: (query: string) => void
  /** Shown in place of a list with nothing in it. */
  empty: ReactNode
  footer?: ReactNode
  children: ReactNode
}

/** A box to type in, above the list that the caller found for it. */
export function Finder({ title, placeholder, query, onQuery, empty, footer, children }: FinderProps): ReactNode {
  return (
    <Modal className="size-medium finder-dialog" onClose={closeDialog}>
      <Dialog.Title className="visually-hidden">{title}</Dialog.Title>
      <Command className="finder" label={title} shouldFilter={false} vimBindings={false} loop>
        <div className="bar finder-input">
          <Search />
          <Command.Input placeholder={placeholder} maxLength={500} value={query} onValueChange={onQuery} />
        </div>
        <Command.List hidden={Boolean(empty)}>{children}</Command.List>
        {empty}
        {footer}
      </Command>
    </Modal>
  )
}
