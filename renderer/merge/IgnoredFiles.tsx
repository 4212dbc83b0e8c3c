import type { ReactNode } from 'react'
import type { IgnoredFile } from '../../shared/contract/operations.ts'
import { ListRow, PagedList, PathName } from '../review/FileList.tsx'
import { ChangeMark } from '../ui/marks.tsx'

/** The ignored files that the merged branches changed, of which the ticked ones come too. */
export interface IgnoredOffer {
  readonly files: readonly IgnoredFile[]
  readonly ticked: readonly string[]
  readonly onChange: (ticked: string[]) => void
}

interface IgnoredFilesProps extends IgnoredOffer {
  current: string | undefined
  onChoose: (path: string) => void
}

export function IgnoredFiles({ files, ticked, onChange, current, onChoose }: IgnoredFilesProps): ReactNode {
  if (files.length === 0) return null
  const chosen = new Set(ticked)
  const paths = files.map(({ path }) => path)
  return (
    <>
      <h3 className="list-heading">Ignored by git: tick to bring</h3>
      {files.length > 2 && (
        <label className="list-row">
          <input
            type="checkbox"
            checked={paths.every((path) => chosen.has(path))}
            onChange={(event) => onChange(event.target.checked ? paths : [])}
          />
          <span className="muted small">All {files.length.toLocaleString('en')}</span>
        </label>
      )}
      <PagedList items={files} reach={paths.indexOf(current ?? '')}>
        {({ path, change }) => (
          <li key={path} className="ignored-file">
            <input
              type="checkbox"
              aria-label={`Bring ${path}`}
              checked={chosen.has(path)}
              onChange={() => onChange([...chosen.symmetricDifference(new Set([path]))])}
            />
            <ListRow current={path === current} onClick={() => onChoose(path)}>
              <ChangeMark change={change} />
              <PathName path={path} />
            </ListRow>
          </li>
        )}
      </PagedList>
    </>
  )
}
