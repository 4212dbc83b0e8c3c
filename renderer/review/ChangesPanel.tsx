import { FileDiff, GitPullRequestArrow } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { DiffScope } from '../../shared/contract/commits.ts'
import { useProject } from '../state/projects.ts'
import { currentBranch, useSession } from '../state/session.ts'
import { openShip } from '../dialogs/ship.ts'
import { Button } from '../ui/Button.tsx'
import { Segmented } from '../ui/Segmented.tsx'
import { Empty } from '../ui/states.tsx'
import { openDiff } from '../dialogs/diff.ts'
import { ChangedFiles } from './ChangedFiles.tsx'
import './panels.css'

const choices = [
  { value: 'commit', label: 'Last turn' },
  { value: 'branch', label: 'Branch' },
  { value: 'uncommitted', label: 'Uncommitted' },
] as const
type Choice = (typeof choices)[number]['value']

export function ChangesPanel(): ReactNode {
  const branch = useSession(currentBranch)
  const project = useProject(useSession(({ session }) => session?.projectId))
  const [chosen, setChosen] = useState<Choice>('branch')
  if (!branch) return <Empty icon={FileDiff} title="No session is open" />

  const workspaceId = project?.kind === 'folder' ? null : branch.workspaceId
  const choice = chosen === 'uncommitted' && workspaceId === null ? 'branch' : chosen
  const scopes: Record<Choice, DiffScope | null> = {
    commit: branch.headId === null ? null : { type: 'commit', id: branch.headId },
    branch: branch.headId === null ? null : { type: 'branch', branchId: branch.id },
    uncommitted: workspaceId === null ? null : { type: 'uncommitted', workspaceId },
  }
  const scope = scopes[choice]
  const options = choices.filter(({ value }) => value !== 'uncommitted' || workspaceId !== null)

  return (
    <div className="side-panel">
      <div className="side-header">
        <Segmented label="Changes to show" value={choice} options={options} onChange={setChosen} />
      </div>
      <div className="side-body">
        {scope ? (
          <ChangedFiles scope={scope} />
        ) : (
          <Empty icon={FileDiff} title="No turns yet">
            The files that turns change will be listed here.
          </Empty>
        )}
      </div>
      <div className="side-footer">
        <Button icon={FileDiff} disabled={!scope} onClick={() => scope && openDiff(scope)}>
          Review
        </Button>
        {workspaceId !== null && (
          <Button icon={GitPullRequestArrow} onClick={() => openShip(workspaceId)}>
            Ship…
          </Button>
        )}
      </div>
    </div>
  )
}
