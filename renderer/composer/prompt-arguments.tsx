import type { ReactNode } from 'react'
import { api } from '../host/api.ts'
import { useLoad } from '../ui/use-load.ts'

interface Suggestions {
  readonly label: string
  readonly query: string | undefined
  readonly choices: readonly { word: string; shown: ReactNode; sendsOnEnter: boolean }[]
  readonly error: unknown
}

/** What an MCP server suggests for the argument of its prompt that ends at the caret. */
export function usePromptArguments(workspaceId: string | undefined, before: string): Suggestions {
  const query = /^\/(?:[^\s/]+:|mcp__)\S+ (?:.* )?([^\s@]*)$/.exec(before)?.[1]
  const text = query === undefined ? '' : before
  const { value = [], error } = useLoad(`${workspaceId} ${text}`, async () =>
    text && workspaceId ? api.mcp.complete({ workspaceId, text }) : [],
  )
  const choices = value.map((word) => ({
    word,
    shown: <span className="truncate">{word}</span>,
    sendsOnEnter: word === query,
  }))
  return { label: 'Suggestions', query, choices, error }
}
