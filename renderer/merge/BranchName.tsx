import { GitBranch } from 'lucide-react'
import type { ReactNode } from 'react'
import { branchColour } from '../ui/branch-marks.tsx'
import { useSession } from '../state/session.ts'

/** A branch's label in its lane's colour. */
export function BranchName({ branchId }: { branchId: string }): ReactNode {
  const branches = useSession((state) => state.branches)
  const label = branches.find(({ id }) => id === branchId)?.label
  return (
    <span className="row" style={{ gap: 'var(--space-1)', color: branchColour(branches, branchId), fontWeight: 500 }}>
      <GitBranch />
      <span className="truncate" title={label}>
        {label}
      </span>
    </span>
  )
}
