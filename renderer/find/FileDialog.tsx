import { Command } from 'cmdk'
import { useState, type ReactNode } from 'react'
import { openBlame } from '../dialogs/blame.ts'
import { closeDialog } from '../dialogs/current.ts'
import { api } from '../host/api.ts'
import { Empty, Failure } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { Finder } from './Finder.tsx'

/** Picks one of a branch's files, to see the turn that wrote each of its lines. */
export function FileDialog({ branchId, workspaceId }: { branchId: string; workspaceId: string }): ReactNode {
  const [query, setQuery] = useState('')
  const { latest: paths, error } = useLoad(query, () => api.review.findFiles({ workspaceId, query }))
  function choose(path: string): void {
    closeDialog()
    openBlame({ branchId, path })
  }
  const empty = error === undefined ? paths?.length === 0 && <Empty title="No such file" /> : <Failure error={error} />
  return (
    <Finder title="Blame a file" placeholder="Type a file’s name" query={query} onQuery={setQuery} empty={empty}>
      {paths?.map((path) => (
        <Command.Item key={path} value={path} onSelect={() => choose(path)}>
          <span className="truncate">{path}</span>
        </Command.Item>
      ))}
    </Finder>
  )
}
