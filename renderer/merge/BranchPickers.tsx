import { ArrowRight, ChevronDown, GitBranch, Plus, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { branchStatuses } from '../ui/branch-marks.tsx'
import { useSession } from '../state/session.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { Menu } from '../ui/Menu.tsx'
import { BranchName } from './BranchName.tsx'
import { useOperationDialogs, type MergeRequest } from '../dialogs/operations.ts'

/** More branches than this fold into one menu. */
const mostChips = 3

function change(merge: MergeRequest): void {
  useOperationDialogs.setState({ merge })
}

/** The branches that a merge takes, and the one that it goes into. */
export function BranchPickers({ into, branches }: MergeRequest): ReactNode {
  const all = useSession((state) => state.branches)
  const without = (id: string): string[] => branches.filter((other) => other !== id)
  const isFolded = branches.length > mostChips
  const sources = all
    .filter(({ id }) => id !== into && (isFolded || !branches.includes(id)))
    .map(({ id, label, status }) => ({
      label,
      hint: branchStatuses[status].label,
      checked: branches.includes(id),
      run: () => change({ into, branches: branches.includes(id) ? without(id) : [...branches, id] }),
    }))
  const targets = all.map(({ id, label }) => ({
    label,
    checked: id === into,
    run: () => change({ into: id, branches: without(id) }),
  }))

  return (
    <div className="row grow">
      {(isFolded ? [] : branches).map((id) => (
        <span key={id} className="merge-source">
          <BranchName branchId={id} />
          <IconButton
            small
            icon={X}
            label={`Leave out ${all.find((branch) => branch.id === id)?.label}`}
            onClick={() => change({ into, branches: without(id) })}
          />
        </span>
      ))}
      {sources.length > 0 && (
        <Menu items={sources}>
          {isFolded ? (
            <Button icon={GitBranch}>
              {branches.length} branches
              <ChevronDown className="muted" />
            </Button>
          ) : (
            <Button variant="ghost" icon={Plus}>
              Add branch
            </Button>
          )}
        </Menu>
      )}
      <ArrowRight className="muted" />
      <Menu items={targets}>
        <Button className="merge-target" title="The branch to merge into">
          <span className="visually-hidden">Into</span>
          <BranchName branchId={into} />
          <ChevronDown className="muted" />
        </Button>
      </Menu>
    </div>
  )
}
