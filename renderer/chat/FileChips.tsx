import type { ReactNode } from 'react'
import type { DiffScope } from '../../shared/contract/commits.ts'
import type { FileChange } from '../../shared/files.ts'
import { mayHoldRenames, withRenamesOf } from '../../shared/renames.ts'
import { openDiff } from '../dialogs/diff.ts'
import { api } from '../host/api.ts'
import { ChangeMark } from '../ui/marks.tsx'
import { useLoad } from '../ui/use-load.ts'

const mostShown = 8

interface FileChipsProps {
  files: readonly FileChange[]
  scope: DiffScope
}

export function FileChips({ files, scope }: FileChipsProps): ReactNode {
  return mayHoldRenames(files) ? <WithRenames files={files} scope={scope} /> : <Chips files={files} scope={scope} />
}

/** Without a diff, as after backups have expired, both names show. A click then says why. */
function WithRenames({ files, scope }: FileChipsProps): ReactNode {
  const { value } = useLoad(JSON.stringify([scope, files.length]), () => api.review.diff({ scope }))
  return <Chips files={withRenamesOf(value?.files ?? [], files)} scope={scope} />
}

function Chips({ files, scope }: { files: Readonly<ReturnType<typeof withRenamesOf>>; scope: DiffScope }): ReactNode {
  if (files.length === 0) return null
  return (
    <div className="chips" role="group" aria-label="Changed files">
      {files.slice(0, mostShown).map(({ path, change, renamedFrom }) => (
        <button key={path} type="button" className="chip" title={path} onClick={() => openDiff(scope, path)}>
          <ChangeMark change={renamedFrom ? 'renamed' : change} />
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
