import { useReactFlow } from '@xyflow/react'
import { GitMerge, Minus, Plus, Scan, Search, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { openMerge } from '../actions/merge.ts'
import { useSession } from '../state/session.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { plural } from '../ui/format.ts'
import type { Camera } from './camera.ts'
import { clearSelection, openFind, useSelection } from '../state/graph-selection.ts'

function Prompt(): ReactNode {
  const { picked, compareFrom } = useSelection()
  const mergeable = useSession(({ branches }) =>
    branches.some(({ kind, status }) => kind !== 'main' && status !== 'merged'),
  )
  if (compareFrom !== null) {
    return (
      <div className="graph-bar graph-prompt" role="status">
        <span className="truncate">Choose a commit to compare with</span>
        <IconButton small icon={X} label="Cancel the comparison" onClick={clearSelection} />
      </div>
    )
  }
  if (picked.length === 0) {
    return (
      mergeable && (
        <p className="graph-hint truncate">
          Drag a branch onto another to merge.<span> Shift-click selects several.</span>
        </p>
      )
    )
  }
  return (
    <div className="graph-bar graph-prompt" role="status">
      <span className="truncate">{plural(picked.length, 'branch', 'branches')} selected</span>
      <Button small variant="primary" icon={GitMerge} onClick={() => openMerge({ branches: [...picked] })}>
        Merge…
      </Button>
      <IconButton small icon={X} label="Clear the selection" onClick={clearSelection} />
    </div>
  )
}

/** `children` take the place of the prompt. */
export function Toolbar({ camera, children }: { camera: Camera; children: ReactNode }): ReactNode {
  const flow = useReactFlow()
  function zoom(step: 'zoomIn' | 'zoomOut'): void {
    camera.stopFollowing()
    void flow[step]()
  }
  return (
    <div className="graph-toolbar">
      {children || <Prompt />}
      <div className="graph-bar graph-zoom">
        {!children && <IconButton small icon={Search} label="Find in the graph" onClick={openFind} />}
        <IconButton small icon={Minus} label="Zoom out" data-repeats onClick={() => zoom('zoomOut')} />
        <IconButton small icon={Plus} label="Zoom in" data-repeats onClick={() => zoom('zoomIn')} />
        <IconButton small icon={Scan} label="Show the latest commits" onClick={camera.follow} />
      </div>
    </div>
  )
}
