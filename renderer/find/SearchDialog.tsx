import { Command } from 'cmdk'
import { useState, type ReactNode } from 'react'
import type { Api } from '../../shared/contract/index.ts'
import { revealCommit } from '../actions/chat.ts'
import { apiOf } from '../host/api.ts'
import { closeDialog } from '../dialogs/current.ts'
import { reopenProject } from '../actions/projects.ts'
import { machinesInReach, projectLabel } from '../state/machines.ts'
import { attempt } from '../ui/errors.ts'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { wordsOf } from '../ui/words.ts'
import { Finder } from './Finder.tsx'

function Marked({ text, query }: { text: string; query: string }): ReactNode {
  const pattern = new RegExp(`(${wordsOf(query).map(RegExp.escape).join('|')})`, 'i')
  // Splitting on a group leaves the matches at the odd places.
  return text.split(pattern).map((piece, index) => (index % 2 === 1 ? <mark key={index}>{piece}</mark> : piece))
}

async function searchEverywhere(query: string): Promise<Awaited<ReturnType<Api['sessions']['search']>>> {
  return (await Promise.all(machinesInReach().map((id) => apiOf(id).sessions.search({ query })))).flat()
}

export function SearchDialog(): ReactNode {
  const [query, setQuery] = useState('')
  const blank = query.trim() === ''
  const { value, latest: hits = [], error, reload } = useLoad(query, async () => (blank ? [] : searchEverywhere(query)))

  function emptyState(): ReactNode {
    if (blank) return <Empty title="Search every conversation">Titles, prompts and replies, in all projects.</Empty>
    if (error !== undefined) return <Failure error={error} retry={reload} />
    if (hits.length > 0) return null
    return value ? <Empty title={`No conversation holds “${query.trim()}”`} /> : <Loading label="Searching…" />
  }
  return (
    <Finder
      title="Search conversations"
      placeholder="Search conversations"
      query={query}
      onQuery={setQuery}
      empty={emptyState()}
    >
      {!blank &&
        hits.map((hit) => (
          <Command.Item
            key={`${hit.sessionId} ${hit.commitId}`}
            value={`${hit.sessionId} ${hit.commitId}`}
            onSelect={() => {
              closeDialog()
              attempt(reopenProject(hit.project).then(() => revealCommit(hit)))
            }}
          >
            <div className="grow">
              <p className="row">
                <span className="grow truncate">
                  <Marked text={hit.sessionTitle} query={query} />
                </span>
                <span className="muted small">{projectLabel(hit.project)}</span>
              </p>
              {hit.excerpt !== hit.sessionTitle && (
                <p className="truncate muted small">
                  <Marked text={hit.excerpt} query={query} />
                </p>
              )}
            </div>
          </Command.Item>
        ))}
    </Finder>
  )
}
