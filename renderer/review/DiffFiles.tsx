import { FileCheck, MessageSquare, SearchX } from 'lucide-react'
import { useEffect, useRef, useState, type ReactNode } from 'react'
import type { FileDiff } from '../../shared/files.ts'
import { namesOf } from '../../shared/renames.ts'
import type { Branch } from '../../shared/sessions.ts'
import { plural } from '../ui/format.ts'
import { Badge } from '../ui/marks.tsx'
import { Empty } from '../ui/states.tsx'
import { matches } from '../ui/words.ts'
import { Browser } from './Browser.tsx'
import { isWritten, useComments } from './comments.ts'
import { CommentsPage } from './CommentsPage.tsx'
import { FileList, ListRow } from './FileList.tsx'

/** A shorter list is taken in at a glance. */
const fewestFiltered = 15

function CommentsRow(props: { branchId: string; current: boolean; onChoose: () => void }): ReactNode {
  const { length } = useComments(props.branchId, isWritten)
  if (length === 0 && !props.current) return null
  return (
    <ListRow current={props.current} onClick={props.onChoose}>
      <MessageSquare className="muted" />
      <span className="grow truncate">Unsent comments</span>
      <Badge>{length}</Badge>
    </ListRow>
  )
}

interface DiffFilesProps {
  files: readonly FileDiff[]
  firstPath: string | undefined
  /** The branch whose comments are listed under the files. */
  branch: Branch | undefined
  children: (file: FileDiff) => ReactNode
}

/** A diff's files, of which `children` shows the chosen one. */
export function DiffFiles({ files, firstPath, branch, children }: DiffFilesProps): ReactNode {
  const [chosen, setChosen] = useState<{ path: string | undefined } | 'comments'>({ path: firstPath })
  const [filter, setFilter] = useState('')
  const heading = useRef<HTMLHeadingElement>(null)
  useEffect(() => heading.current?.parentElement?.querySelector<HTMLElement>('[aria-current=true]')?.focus(), [])

  const listed = filter ? files.filter((each) => namesOf(each).some((path) => matches(path, filter))) : files
  const file =
    chosen === 'comments' ? undefined : (listed.find((each) => namesOf(each).includes(chosen.path ?? '')) ?? listed[0])
  const list = (
    <>
      {(files.length >= fewestFiltered || filter) && (
        <input
          className="input file-filter"
          aria-label="Filter files"
          placeholder="Filter files"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <h3 className="list-heading" ref={heading}>
        {filter && `${listed.length.toLocaleString('en')} of `}
        {plural(files.length, 'file')}
      </h3>
      <FileList files={listed} current={file?.path} onChoose={(path) => setChosen({ path })} />
      <div className="list-pages">
        {branch && (
          <CommentsRow branchId={branch.id} current={chosen === 'comments'} onChoose={() => setChosen('comments')} />
        )}
      </div>
    </>
  )

  function content(): ReactNode {
    if (file) return children(file)
    if (chosen === 'comments' && branch) return <CommentsPage branch={branch} />
    return filter ? (
      <Empty icon={SearchX} title="No file matches" />
    ) : (
      <Empty icon={FileCheck} title="No changed files" />
    )
  }
  return (
    <Browser label="Changed files" list={list}>
      {content()}
    </Browser>
  )
}
