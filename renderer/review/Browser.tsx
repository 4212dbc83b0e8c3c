import type { KeyboardEvent, ReactNode } from 'react'
import './review.css'

function targetOf({ key, target, currentTarget, ...event }: KeyboardEvent<HTMLElement>): HTMLElement | undefined {
  if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey) return undefined
  const rows = [...currentTarget.querySelectorAll<HTMLElement>('nav [aria-current]')]
  const current = rows.find((row) => row.ariaCurrent === 'true')
  if (target.matches('.diff-lines')) return key === 'ArrowLeft' ? current : undefined
  if (target.matches('nav input')) return key === 'ArrowDown' ? (current ?? rows[0]) : undefined
  if (!rows.includes(target)) return undefined
  if (key === 'ArrowRight') return currentTarget.querySelector<HTMLElement>('.diff-lines') ?? undefined
  const step = { ArrowDown: 1, ArrowUp: -1 }[key]
  return step ? rows[rows.indexOf(target) + step] : undefined
}

function followArrows(event: KeyboardEvent<HTMLElement>): void {
  const next = targetOf(event)
  if (!next) return
  event.preventDefault()
  const isRow = next.matches('button')
  next.focus({ preventScroll: !isRow })
  if (isRow) next.click()
}

/** A list of files beside the chosen one. The arrows step through the list, and between it and a diff's lines. */
export function Browser({ label, list, children }: { label: string; list: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="browser" onKeyDown={followArrows}>
      <nav aria-label={label}>{list}</nav>
      {children}
    </div>
  )
}
