import { useState, type ReactNode } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { api } from '../host/api.ts'
import { Notice } from '../ui/marks.tsx'
import { useLoad } from '../ui/use-load.ts'
import { CommitForm } from './CommitForm.tsx'
import { MergedCommitsForm } from './MergedCommitsForm.tsx'
import type { ShipProps } from './steps.ts'

/** One commit of the chosen files, or where merges brought some of them, one commit for each branch. */
export function Committing(props: ShipProps): ReactNode {
  const { workspaceId, status, steps } = props
  const [isWanted, setWanted] = useState(false)
  const key = JSON.stringify([workspaceId, steps.ended, status.shown, status.files])
  const { value, latest, error } = useLoad(key, () => api.ship.mergedCommits({ workspaceId }), ['operations.changed'])
  const count = status.files.length === 0 ? 0 : (latest?.commits.filter((it) => !it.isGroundwork).length ?? 0)
  return (
    <>
      {error !== undefined && (
        <Notice tone="warning">Cannot offer a commit for each merged branch. {messageOf(error)}</Notice>
      )}
      {count > 0 && (
        <label className="row">
          <input type="checkbox" checked={isWanted} onChange={(event) => setWanted(event.target.checked)} />
          One commit for each merged branch ({count})
        </label>
      )}
      {latest && count > 0 && isWanted ? (
        <MergedCommitsForm {...props} {...latest} steps={{ ...steps, busy: steps.busy || !value }} />
      ) : (
        // Choices belong to one merge.
        <CommitForm key={status.mergingFrom} {...props} />
      )}
    </>
  )
}
