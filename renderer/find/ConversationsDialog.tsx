import { Command } from 'cmdk'
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react'
import type { Conversation, ConversationList } from '../../shared/contract/conversations.ts'
import { messageOf } from '../../shared/errors.ts'
import { continueConversation } from '../actions/sessions.ts'
import { Finder } from './Finder.tsx'
import { api } from '../host/api.ts'
import { machineOf, pinMachine, useShownMachine } from '../host/origins.ts'
import { useProjects } from '../state/projects.ts'
import { useOtherAgents } from '../state/settings.ts'
import { Age } from '../ui/Age.tsx'
import { useAttempt } from '../ui/errors.ts'
import { Empty, Loading, Spinner } from '../ui/states.tsx'
import { matches } from '../ui/words.ts'

const mostShown = 100
const and = new Intl.ListFormat('en')

/** Each agent takes seconds to start, so each list shows as it comes. */
function useLists(projectId: string, agentIds: readonly string[]): Partial<Record<string, ConversationList>> {
  const [lists, setLists] = useState<Record<string, ConversationList>>({})
  const askAll = useEffectEvent((signal: AbortSignal) => {
    for (const agent of agentIds) {
      void api.conversations
        .list({ projectId, agent }, { signal })
        .catch((error: unknown) => ({ conversations: [], problems: [messageOf(error)] }))
        .then((list) => signal.aborted || setLists((known) => ({ ...known, [agent]: list })))
    }
  })
  const key = agentIds.join()
  useEffect(() => {
    const closed = new AbortController()
    askAll(closed.signal)
    return () => closed.abort()
  }, [projectId, key])
  return lists
}

/** The agents to ask are those of the project's machine, whichever session is on show. */
export default function ConversationsDialog({ projectId }: { projectId: string }): ReactNode {
  const machineId = machineOf(projectId)
  useEffect(() => pinMachine(machineId), [machineId])
  return useShownMachine() === machineId && <Conversations projectId={projectId} />
}

function Conversations({ projectId }: { projectId: string }): ReactNode {
  const [query, setQuery] = useState('')
  const [chosen, setChosen] = useState('')
  const [busy, start] = useAttempt()
  const agents = useOtherAgents()
  const workspaces = useProjects((state) => state.workspaces)
  const lists = useLists(
    projectId,
    agents.map(({ id }) => id),
  )
  const awaited = agents.filter(({ id }) => !lists[id]).map(({ name }) => name)
  const asking = `Asking ${and.format(awaited)}…`
  const problems = agents.flatMap(({ id }) => lists[id]?.problems ?? [])

  function sourceOf({ agent, workspaceId, subfolder }: Conversation): string {
    const worktree = workspaces.find(({ id, kind }) => id === workspaceId && kind === 'worktree')
    return [agents.find(({ id }) => id === agent)?.name, worktree?.name, subfolder].filter(Boolean).join(' · ')
  }
  const found = agents
    .flatMap(({ id }) => lists[id]?.conversations ?? [])
    .filter((conversation) => matches(`${conversation.title} ${sourceOf(conversation)}`, query))
    .toSorted((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0))

  function emptyState(): ReactNode {
    if (busy) return <Loading label={`Reading “${chosen}”…`} />
    if (found.length > 0) return null
    if (awaited.length > 0) return <Loading label={asking} />
    if (query.trim()) return <Empty title={`No conversation is called “${query.trim()}”`} />
    if (agents.length === 0)
      return <Empty title="No other agent is installed">Settings → Agents says how to add Claude Code or Codex.</Empty>
    return (
      <Empty title="No conversations to continue">Those that you have with an agent in this folder show here.</Empty>
    )
  }
  const notes = [
    ...problems,
    ...(found.length > mostShown ? [`These are the latest ${mostShown} of ${found.length}. Type to find others.`] : []),
  ]
  const isAsking = found.length > 0 && awaited.length > 0
  const footer = !busy && (notes.length > 0 || isAsking) && (
    <div className="finder-notes muted small" role="status">
      {notes.map((note) => (
        <p key={note}>{note}</p>
      ))}
      {isAsking && (
        <p className="row">
          <Spinner />
          {asking}
        </p>
      )}
    </div>
  )

  return (
    <Finder
      title="Continue a conversation"
      placeholder="Continue a conversation from another agent"
      query={query}
      onQuery={setQuery}
      empty={emptyState()}
      footer={footer}
    >
      {found.slice(0, mostShown).map((conversation) => (
        <Command.Item
          key={`${conversation.agent} ${conversation.id}`}
          value={`${conversation.agent} ${conversation.id}`}
          disabled={busy}
          onSelect={() => {
            setChosen(conversation.title)
            start(() => continueConversation(projectId, conversation))
          }}
        >
          <div className="grow">
            <p className="row">
              <span className="grow truncate">{conversation.title}</span>
              {conversation.updatedAt !== null && <Age className="muted small" time={conversation.updatedAt} />}
            </p>
            <p className="truncate muted small">{sourceOf(conversation)}</p>
          </div>
        </Command.Item>
      ))}
    </Finder>
  )
}
