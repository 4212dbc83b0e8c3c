import { CircleCheck, CircleSlash, FileCheck, TriangleAlert, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { FileDiff } from '../../shared/files.ts'
import { foldRenames, namesOf } from '../../shared/renames.ts'
import type { Outcome } from '../../shared/sessions.ts'
import { Browser } from '../review/Browser.tsx'
import { FileList, ListRow, PagedList, PathName } from '../review/FileList.tsx'
import { FileView } from '../review/FileView.tsx'
import { Button } from '../ui/Button.tsx'
import { plural } from '../ui/format.ts'
import { isOfGit } from '../ui/GitChanges.tsx'
import { Empty } from '../ui/states.tsx'
import { ConflictView } from './ConflictView.tsx'
import { IgnoredFiles, type IgnoredOffer } from './IgnoredFiles.tsx'
import type { Regenerate } from './LockFileOffer.tsx'
import { finished, type Decisions } from './resolutions.ts'
import type { SideNames } from './side-names.ts'
import './merge.css'

/** A row of the list that is not a file. */
export interface Page {
  readonly id: string
  readonly label: string
  readonly icon: LucideIcon
  readonly badge?: ReactNode
  readonly content: ReactNode
}

export type Shown =
  | { readonly path: string; readonly page?: undefined }
  | { readonly page: string; readonly path?: undefined }

/** Files that the user may leave out of the operation. */
export interface OptionalFiles {
  readonly paths: readonly string[]
  readonly leftOut: readonly string[]
  readonly onChange: (leftOut: string[]) => void
}

function LeaveOutButton({ file, leftOut, onChange }: OptionalFiles & { file: FileDiff }): ReactNode {
  const isOut = leftOut.includes(file.path)
  const paths = namesOf(file)
  return (
    <Button
      small
      onClick={() => onChange(isOut ? leftOut.filter((other) => !paths.includes(other)) : [...leftOut, ...paths])}
    >
      {isOut ? 'Take back too' : 'Leave as it is'}
    </Button>
  )
}

interface PlanViewProps {
  outcome: Outcome
  decisions: Decisions
  names?: SideNames
  pages?: readonly Page[]
  optional?: OptionalFiles
  ignored?: IgnoredOffer
  regenerate?: Regenerate
  shown: Shown | undefined
  onShow: (shown: Shown) => void
}

function skippedPage(skipped: Outcome['skipped']): Page[] {
  if (skipped.length === 0) return []
  const content = (
    <div className="plan-page" tabIndex={0}>
      <p className="muted">These paths will not be touched.</p>
      <PagedList items={skipped}>
        {({ path, reason }) => (
          <li key={path}>
            <code>{path}</code> <span className="muted">{reason}</span>
          </li>
        )}
      </PagedList>
    </div>
  )
  return [{ id: 'skipped', label: `${plural(skipped.length, 'path')} left alone`, icon: CircleSlash, content }]
}

/** What an operation would do: its conflicts and files on the left, and the chosen one on the right. */
export function PlanView(props: PlanViewProps): ReactNode {
  const { outcome, decisions, names, pages = [], optional, ignored, regenerate, shown, onShow } = props
  const { projectId, conflicts } = outcome
  const conflicted = new Set(conflicts.map(({ path }) => path))
  // An ignored file has one row, which shows the branch's change until it is ticked, and then the merge's.
  const offered = new Map(ignored?.files.map((file) => [file.path, file]))
  const clean = outcome.files.filter(({ path }) => !conflicted.has(path))
  const files = foldRenames(clean.filter(({ path }) => !offered.has(path)))
  const allPages = [
    ...pages,
    ...skippedPage(outcome.skipped.filter((it) => !isOfGit(it) && offered.get(it.path)?.brought !== false)),
  ]
  const changes = [...conflicts, ...files, ...clean.filter(({ path }) => offered.has(path)), ...offered.values()]
  const page = allPages.find(({ id }) => id === shown?.page) ?? (changes.length === 0 ? allPages[0] : undefined)
  const change = page ? undefined : (changes.find(({ path }) => path === shown?.path) ?? changes[0])
  if (!page && !change) return <Empty icon={FileCheck} title="No files will change" />

  // Where every file is in doubt, a mark on each says nothing.
  const changed = clean.length + conflicts.length
  const list = (
    <>
      {conflicts.length > 0 && <h3 className="list-heading">{plural(conflicts.length, 'conflict')}</h3>}
      <PagedList items={conflicts} reach={conflicts.findIndex((conflict) => conflict === change)}>
        {(conflict) => (
          <li key={conflict.path}>
            <ListRow current={conflict === change} onClick={() => onShow({ path: conflict.path })}>
              {finished(decisions.of(conflict)) ? (
                <CircleCheck color="var(--success)" role="img" aria-label="Resolved" />
              ) : (
                <TriangleAlert color="var(--warning)" role="img" aria-label="Unresolved" />
              )}
              <PathName path={conflict.path} />
              {conflict.kind !== 'content' && <span className="muted small">{conflict.kind}</span>}
            </ListRow>
          </li>
        )}
      </PagedList>
      {files.length > 0 && <h3 className="list-heading">{plural(files.length, 'file')}</h3>}
      <FileList
        files={files}
        current={change?.path}
        leftOut={optional?.leftOut}
        unsure={outcome.unsure.length < changed ? outcome.unsure : undefined}
        onChoose={(path) => onShow({ path })}
      />
      {ignored && (
        <IgnoredFiles
          {...ignored}
          files={[...offered.values()]}
          current={change && 'change' in change ? change.path : undefined}
          onChoose={(path) => onShow({ path })}
        />
      )}
      <div className="list-pages">
        {allPages.map(({ id, label, icon: Icon, badge }) => (
          <ListRow key={id} current={id === page?.id} onClick={() => onShow({ page: id })}>
            <Icon className="muted" />
            <span className="grow truncate">{label}</span>
            {badge}
          </ListRow>
        ))}
      </div>
    </>
  )

  return (
    <Browser label="What will change" list={list}>
      {page?.content}
      {change &&
        ('change' in change ? (
          <FileView
            projectId={projectId}
            file={change}
            actions={optional?.paths.includes(change.path) && <LeaveOutButton {...optional} file={change} />}
          />
        ) : (
          <ConflictView
            key={change.path}
            projectId={projectId}
            conflict={change}
            names={names}
            decisions={decisions}
            regenerate={regenerate}
          />
        ))}
    </Browser>
  )
}
