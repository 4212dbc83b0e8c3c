import type { ReactNode } from 'react'
import type { DiffScope } from '../../shared/contract/commits.ts'
import type { FileChange } from '../../shared/files.ts'
import { openDiff } from '../dialogs/diff.ts'
import { ChangeMark } from '../ui/marks.tsx'

const mostShown = 8

export function FileChips({ files, scope }: { files: readonly FileChange[]; scope: DiffScope }): ReactNode {
  if (files.length === 0) return null
  return (
    <div className="chips" role="group" aria-label="Changed files">
      {files.slice(0, mostShown).map(({ path, change }) => (
        <button key={path} type="button" className="chip" title={path} onClick={() => openDiff(scope, path)}>
          <ChangeMark change={change} />
          <span className="truncate">{path.split('/').slice(-2).join('/')}</span>
        </button>
      ))}
      {files.length > mostShown && (
        <button type="button" className="chip muted" onClick={() => openDiff(scope)}>
          {(files.length - mostShown).toLocaleString('en')} more
        </button>
      )}
    </div>
  )
}
