import { useState, type ComponentProps, type ReactNode } from 'react'
import type { FileDiff } from '../../shared/files.ts'
import { ChangeMark } from '../ui/marks.tsx'
import './panels.css'

const pageSize = 200

/** The name first, since that is what a narrow list must not cut. */
export function PathName({ path }: { path: string }): ReactNode {
  const slash = path.lastIndexOf('/')
  return (
    <span className="path-name truncate" title={path}>
      {path.slice(slash + 1)}
      {slash > 0 && <span className="muted small"> {path.slice(0, slash)}</span>}
    </span>
  )
}

interface PagedListProps<Item> {
  items: readonly Item[]
  /** The index of an item that must be on show, and with it the next, for the arrow keys. */
  reach?: number
  children: (item: Item) => ReactNode
}

/** A list that grows a page at a time, because a turn can change thousands of files. */
export function PagedList<Item>({ items, reach = 0, children }: PagedListProps<Item>): ReactNode {
  const [asked, setAsked] = useState(pageSize)
  const shown = Math.max(asked, Math.ceil((reach + 2) / pageSize) * pageSize)
  return (
    <ul>
      {items.slice(0, shown).map(children)}
      {items.length > shown && (
        <li>
          <button type="button" className="list-row muted" onClick={() => setAsked(shown + pageSize)}>
            Show more ({(items.length - shown).toLocaleString('en')} left)
          </button>
        </li>
      )}
    </ul>
  )
}

function reveal(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: 'nearest' })
}

interface ListRowProps extends ComponentProps<'button'> {
  current: boolean
  /** For a list outside a `Browser`. */
  tabbable?: boolean
}

/** In a `Browser`, the current row stays in view and Tab stops only there; the arrows reach the others. */
export function ListRow({ current, tabbable, ...button }: ListRowProps): ReactNode {
  return (
    <button
      type="button"
      className="list-row"
      ref={current && !tabbable ? reveal : undefined}
      aria-current={current}
      tabIndex={current || tabbable ? 0 : -1}
      {...button}
    />
  )
}

interface FileListProps {
  /** With their renames folded. */
  files: readonly FileDiff[]
  current?: string
  /** Tab stops at every row, for a list outside a `Browser`. */
  tabbable?: boolean
  leftOut?: readonly string[]
  /** The paths whose change may be the user's. */
  unsure?: readonly string[]
  onChoose: (path: string) => void
}

export function FileList({ files, current, tabbable, leftOut, unsure, onChoose }: FileListProps): ReactNode {
  return (
    <PagedList items={files} reach={files.findIndex(({ path }) => path === current)}>
      {({ path, change, renamedFrom }) => (
        <li key={path}>
          <ListRow current={path === current} tabbable={tabbable} onClick={() => onChoose(path)}>
            <ChangeMark change={renamedFrom ? 'renamed' : change} />
            <PathName path={path} />
            {leftOut?.includes(path) ? (
              <span className="muted small">left out</span>
            ) : (
              unsure?.includes(path) && <span className="muted small">may be yours</span>
            )}
          </ListRow>
        </li>
      )}
    </PagedList>
  )
}
