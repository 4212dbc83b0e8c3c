import { Layers, Shrink } from 'lucide-react'
import type { ReactNode } from 'react'
import { api } from '../host/api.ts'
import { isActive } from '../ui/branch-marks.tsx'
import { currentBranch, useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { useAttempt } from '../ui/errors.ts'
import { Empty } from '../ui/states.tsx'
import { ModelInputView } from './ModelInputView.tsx'
import './panels.css'

/** What the model knows at the current branch's head. */
export function ContextPanel(): ReactNode {
  const branch = useSession(currentBranch)
  const [compacting, start] = useAttempt()
  if (!branch?.headId) {
    return (
      <Empty icon={Layers} title="No context yet">
        After the first turn, this shows exactly what the model is sent.
      </Empty>
    )
  }
  return (
    <div className="side-panel">
      <div className="side-body">
        <ModelInputView commitId={branch.headId} capacity={branch.context?.window} />
      </div>
      <div className="side-footer">
        <Button
          icon={Shrink}
          busy={compacting}
          disabled={isActive(branch)}
          title="Replace the history, for the model, with a summary"
          onClick={() => start(() => api.branches.compact({ branchId: branch.id }))}
        >
          Compact
        </Button>
      </div>
    </div>
  )
}
