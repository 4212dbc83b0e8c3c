import { useReactFlow, useViewport } from '@xyflow/react'
import { ArrowRight, CircleCheck, CircleSlash, CircleX, TriangleAlert } from 'lucide-react'
import { useEffect, type ReactNode, type RefObject } from 'react'
import { createPortal } from 'react-dom'
import type { GraphLayout } from '../../shared/graph-layout.ts'
import { BranchName } from '../merge/BranchName.tsx'
import { branchColour } from '../ui/branch-marks.tsx'
import { useSession } from '../state/session.ts'
import { Spinner } from '../ui/states.tsx'
import { useDrag } from './drag.ts'
import { placeOf } from './geometry.ts'

const verdictIcons = {
  checking: Spinner,
  clean: CircleCheck,
  conflict: TriangleAlert,
  failing: CircleX,
  refused: CircleSlash,
}

/** Follows the pointer during a drag, with the forecast for the branch under it. */
export function DragGhost(): ReactNode {
  const { sources, pointer, targetId, forecast } = useDrag()
  if (sources.length === 0) return null
  const Icon = forecast && verdictIcons[forecast.verdict]
  return createPortal(
    <div
      className="drag-ghost"
      role="status"
      style={{
        translate: `clamp(8px, ${pointer.x}px - 35%, 100vw - 100% - 8px) min(${pointer.y + 38}px, 100vh - 100% - 8px)`,
      }}
    >
      <div className="row wrap">
        {sources.map((id) => (
          <BranchName key={id} branchId={id} />
        ))}
        {targetId && <ArrowRight className="muted" />}
        {targetId && <BranchName branchId={targetId} />}
      </div>
      <div className="drag-forecast" data-verdict={forecast?.verdict}>
        {Icon && <Icon />}
        {forecast?.text ?? 'Drop on a branch to merge'}
      </div>
    </div>,
    document.body,
  )
}

/** Pixels a frame, for a pointer within reach of either edge. */
function edgeSpeed(at: number, low: number, high: number): number {
  const reach = 24
  const depth = Math.max(0, low + reach - at) - Math.max(0, at - high + reach)
  return Math.max(-16, Math.min(16, depth / 2))
}

interface DragLineProps {
  layout: GraphLayout
  pane: RefObject<HTMLElement | null>
}

function Lines({ layout, pane }: DragLineProps): ReactNode {
  const { sources, pointer } = useDrag()
  const branches = useSession((state) => state.branches)
  const flow = useReactFlow()
  // The pointer's place in the graph changes as the graph pans under it.
  useViewport()

  useEffect(() => {
    let frame = requestAnimationFrame(function panAtEdges() {
      frame = requestAnimationFrame(panAtEdges)
      const box = pane.current?.getBoundingClientRect()
      if (!box) return
      const at = useDrag.getState().pointer
      const [right, down] = [edgeSpeed(at.x, box.left, box.right), edgeSpeed(at.y, box.top, box.bottom)]
      const { x, y, zoom } = flow.getViewport()
      if (right !== 0 || down !== 0) void flow.setViewport({ x: x + right, y: y + down, zoom })
    })
    return () => cancelAnimationFrame(frame)
  }, [flow, pane])

  const end = flow.screenToFlowPosition(pointer)
  return (
    <svg className="graph-links drag-lines" aria-hidden>
      {sources.map((id) => {
        const tip = layout.cells.get(id)
        if (!tip) return null
        const [x, y] = [placeOf(tip).x + 20, placeOf(tip).y + 13]
        const middle = (x + end.x) / 2
        const d = `M${x} ${y}C${middle} ${y} ${middle} ${end.y} ${end.x} ${end.y}`
        return <path key={id} d={d} stroke={branchColour(branches, id)} />
      })}
    </svg>
  )
}

/** Ties each dragged branch to the pointer, and pans while the pointer is at the pane's edge. */
export function DragLine(props: DragLineProps): ReactNode {
  return useDrag(({ sources }) => sources.length > 0) && <Lines {...props} />
}
