import { ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { Badge } from './marks.tsx'

const useFolds = create<Record<string, boolean>>()(persist(() => ({}), { name: 'folds' }))

/** Whether a part of the sidebar is open, remembered across restarts. */
export function useFold(id: string, startsOpen: boolean): [open: boolean, toggle: () => void] {
  const open = useFolds((folds) => folds[id] ?? startsOpen)
  return [open, () => useFolds.setState({ [id]: !open })]
}

interface FoldProps {
  id: string
  label: string
  count: number
  startsOpen?: boolean
  /** The list's items. */
  children: ReactNode
}

/** A list in the sidebar under a heading that folds it. An empty one is not shown. */
export function Fold({ id, label, count, startsOpen = false, children }: FoldProps): ReactNode {
  const [open, toggle] = useFold(id, startsOpen)
  if (count === 0) return null
  return (
    <>
      <button type="button" className="list-row side-button fold" aria-expanded={open} onClick={toggle}>
        <ChevronRight className="chevron" />
        <span className="grow">{label}</span>
        <Badge>{count}</Badge>
      </button>
      {open && <ul aria-label={label}>{children}</ul>}
    </>
  )
}
