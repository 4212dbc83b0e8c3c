import { ArchiveRestore, ArrowLeft, GitMerge } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Branch } from '../../shared/sessions.ts'
import { restoreBranch } from '../actions/branches.ts'
import { openMerge } from '../actions/merge.ts'
import { BranchStatus } from '../ui/branch-marks.tsx'
import { selectBranch, useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'

/** Above any chat but the main one: where it came from, and the way back. */
export function BranchBar({ branch }: { branch: Branch }): ReactNode {
  const parent = useSession(({ branches }) => branches.find(({ id }) => id === branch.parentBranchId))
  if (!parent) return null
  return (
    <div className="row branch-bar">
      <Button
        small
        variant="ghost"
        icon={ArrowLeft}
        className="branch-switcher"
        aria-label={`Back to ${parent.label}`}
        onClick={() => selectBranch(parent.id)}
      >
        <span className="truncate">{parent.label}</span>
      </Button>
      <code className="grow truncate muted" title={branch.statusText ?? branch.name}>
        {branch.name}
      </code>
      <BranchStatus branch={branch} />
      {branch.status === 'discarded' && (
        <Button small icon={ArchiveRestore} onClick={() => attempt(restoreBranch(branch))}>
          Restore
        </Button>
      )}
      <Button small icon={GitMerge} onClick={() => openMerge({ branches: [branch.id] })}>
        Merge
      </Button>
    </div>
  )
}
