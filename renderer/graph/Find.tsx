import { ChevronDown, ChevronUp, Search, X } from 'lucide-react'
import { useEffect, useRef, type KeyboardEvent, type ReactNode } from 'react'
import type { Branch, Node } from '../../shared/sessions.ts'
import { showInGraph, useFind, useGraphFocus } from '../state/graph-selection.ts'
import { IconButton } from '../ui/Button.tsx'
import { plural } from '../ui/format.ts'
import { matches } from '../ui/words.ts'

/** The ids of the branches, and then of the commits, newest first, whose names hold `query`. Null without one. */
export function findCells(nodes: readonly Node[], branches: readonly Branch[], query: string): string[] | null {
  if (query.trim() === '') return null
  const tips = branches.filter(({ label }) => matches(label, query))
  return [...tips, ...nodes.filter(({ title }) => matches(title, query)).reverse()].map(({ id }) => id)
}

interface FindProps {
  search: (query: string) => string[] | null
  found: readonly string[] | null
  onClose: () => void
}

export function Find({ search, found, onClose }: FindProps): ReactNode {
  const { query, requests } = useFind()
  const input = useRef<HTMLInputElement>(null)
  const place = useGraphFocus(({ cellId }) => found?.indexOf(cellId ?? '') ?? -1)
  useEffect(() => input.current?.select(), [requests])

  function show(id: string | undefined): void {
    if (id) showInGraph(id)
  }

  function type(text: string): void {
    useFind.setState({ query: text })
    show(search(text)?.[0])
  }

  const step = (by: 1 | -1): void => show(found?.at((place + by) % found.length))

  function handleKey(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return
    if (event.key === 'Escape') onClose()
    else if (event.key === 'Enter' && event.target === input.current) step(event.shiftKey ? -1 : 1)
    else return
    event.preventDefault()
  }

  const none = !found?.length
  return (
    <div className="graph-bar graph-find" role="search" onKeyDown={handleKey}>
      <Search className="muted" />
      <input
        ref={input}
        aria-label="Find a commit or a branch"
        placeholder="Find a commit or a branch"
        spellCheck={false}
        value={query}
        onChange={({ target }) => type(target.value)}
      />
      <span className="muted" role="status">
        {found && (place === -1 ? plural(found.length, 'match', 'matches') : `${place + 1} of ${found.length}`)}
      </span>
      <IconButton small icon={ChevronUp} label="Next match" data-repeats disabled={none} onClick={() => step(1)} />
      <IconButton
        small
        icon={ChevronDown}
        label="Previous match"
        data-repeats
        disabled={none}
        onClick={() => step(-1)}
      />
      <IconButton small icon={X} label="Close find" onClick={onClose} />
    </div>
  )
}
