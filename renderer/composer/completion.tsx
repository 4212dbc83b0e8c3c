import { FileText, SquareSlash } from 'lucide-react'
import { useState, type ComponentProps, type KeyboardEvent, type ReactNode, type RefObject } from 'react'
import { flushSync } from 'react-dom'
import { api } from '../host/api.ts'
import type { SlashCommand } from '../../shared/contract/setup.ts'
import { messageOf } from '../../shared/errors.ts'
import { useLoad } from '../ui/use-load.ts'
import { ownCommands } from './own-commands.ts'
import { usePromptArguments } from './prompt-arguments.tsx'

interface CompletionOptions {
  workspaceId: string | undefined
  /** The branch whose slash commands are offered, or those that another agent has itself. */
  commandsOf: string | readonly SlashCommand[]
  box: RefObject<HTMLTextAreaElement | null>
  text: string
  setText: (text: string) => void
}

interface Completion {
  list: ReactNode
  boxProps: ComponentProps<'textarea'>
  /** Acts on a key that belongs to the open list, and says whether it did. */
  takesKey: (event: KeyboardEvent) => boolean
}

interface Offers {
  readonly label: string
  /** What has been typed of the word. Undefined where none of this kind ends at the caret. */
  readonly query: string | undefined
  readonly choices: readonly { word: string; shown: ReactNode; sendsOnEnter?: boolean }[]
  readonly error: unknown
}

const mostListed = 6

function useFiles(workspaceId: string | undefined, query: string | undefined): Offers {
  const { latest = [], error } = useLoad(`${workspaceId} ${query === undefined ? '' : `@${query}`}`, async () =>
    query === undefined || !workspaceId ? [] : api.review.findFiles({ workspaceId, query }),
  )
  const choices = latest.map((path) => ({
    word: /\s/.test(path) ? `"${path}"` : path,
    shown: (
      <>
        <FileText />
        <span className="truncate">{path}</span>
      </>
    ),
  }))
  return { label: 'Files', query, choices, error }
}

function useCommands(
  workspaceId: string | undefined,
  source: CompletionOptions['commandsOf'],
  query: string | undefined,
): Offers {
  const branchId = typeof source === 'string' ? source : null
  const { value = [], error } = useLoad(
    `${workspaceId} ${branchId} ${query !== undefined}`,
    async () =>
      query === undefined || !workspaceId ? [] : api.setup.commands({ workspaceId, branchId: branchId ?? undefined }),
    ['mcp.changed'],
  )
  const placeIn = (name: string): number => name.toLowerCase().indexOf(query?.toLowerCase() ?? '')
  const choices = [
    ...(typeof source === 'string' ? value : [...source, ...value.filter(({ server }) => server)]).toSorted(
      (one, other) => one.name.localeCompare(other.name),
    ),
    ...ownCommands(branchId, value),
  ]
    .filter(({ name }) => placeIn(name) >= 0)
    .toSorted((one, other) => placeIn(one.name) - placeIn(other.name))
    .map(({ name, hint, description }) => ({
      word: name,
      sendsOnEnter: name === query && !hint,
      shown: (
        <>
          <SquareSlash />
          <span className="command-name truncate">
            /{name} <span className="muted">{hint}</span>
          </span>
          <span className="grow truncate muted small">{description}</span>
        </>
      ),
    }))
  return { label: 'Commands', query, choices, error }
}

/** Completes the `@path`, or the leading `/command`, that ends at the caret. */
export function useCompletion({ workspaceId, commandsOf, box, text, setText }: CompletionOptions): Completion {
  const [caret, setCaret] = useState(0)
  const [highlight, setHighlight] = useState({ query: '', index: 0 })
  const [dismissedAt, setDismissedAt] = useState<string>()
  const before = text.startsWith('!') || text === dismissedAt ? '' : text.slice(0, caret)
  const files = useFiles(workspaceId, /(?:^|\s)@(\S*)$/.exec(before)?.[1])
  const commands = useCommands(workspaceId, commandsOf, /^\/([^\s/]*)$/.exec(before)?.[1])
  const suggestions = usePromptArguments(workspaceId, before)
  const { label, query, error, ...offers } = [commands, suggestions].find((each) => each.query !== undefined) ?? files
  const choices = query === undefined ? [] : offers.choices
  const index = highlight.query === query && highlight.index < choices.length ? highlight.index : 0
  const firstListed = Math.max(0, index + 1 - mostListed)

  function insert(word: string): void {
    const head = `${before.slice(0, before.length - (query?.length ?? 0))}${word} `
    flushSync(() => setText(head + text.slice(caret)))
    box.current?.setSelectionRange(head.length, head.length)
    setCaret(head.length)
  }

  function takesKey(event: KeyboardEvent): boolean {
    const choice = choices[index]
    if (query === undefined || choice === undefined) return false
    const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[event.key]
    const picks = event.key === 'Tab' || (event.key === 'Enter' && !choice.sendsOnEnter)
    if (step !== undefined) setHighlight({ query, index: (index + step) % choices.length })
    else if (event.key === 'Escape') setDismissedAt(text)
    else if (picks && !event.shiftKey) insert(choice.word)
    else return false
    event.preventDefault()
    return true
  }

  const options = choices.slice(firstListed, firstListed + mostListed).map(({ word, shown }, offset) => (
    <div
      key={word}
      id={`mention-${firstListed + offset}`}
      className="menu-item"
      role="option"
      tabIndex={-1}
      aria-selected={firstListed + offset === index}
      data-highlighted={firstListed + offset === index || undefined}
      onMouseDown={(event) => {
        event.preventDefault()
        insert(word)
      }}
    >
      {shown}
    </div>
  ))
  const open = choices.length > 0
  const failure = error !== undefined && <p className="menu mentions muted small">{messageOf(error)}</p>
  return {
    takesKey,
    list: open ? (
      <div id="mentions" className="menu mentions" role="listbox" aria-label={label}>
        {options}
      </div>
    ) : (
      failure
    ),
    boxProps: {
      'aria-autocomplete': 'list',
      'aria-controls': open ? 'mentions' : undefined,
      'aria-activedescendant': open ? `mention-${index}` : undefined,
      onSelect: (event) => setCaret(event.currentTarget.selectionStart),
      onInput: (event) => setCaret(event.currentTarget.selectionStart),
    },
  }
}
