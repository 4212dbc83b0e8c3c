import { useReactFlow, useViewport } from '@xyflow/react'
import { memo, type PointerEvent, type ReactNode } from 'react'
import type { Cell, GraphLayout, Link } from '../../shared/graph-layout.ts'
import { branchColour } from '../ui/branch-marks.tsx'
import { useSession } from '../state/session.ts'
import { boxOf, cellWidth, minimapBox, overlap, pathOf, sizeOf, type Size } from './geometry.ts'

/** Links that follow each other down a lane become one, so a long branch costs no more to paint than a short one. */
function joinStraight(links: readonly Link[]): Link[] {
  const byEnd = new Map<Cell, Link>()
  const turning = []
  for (const link of links) {
    if (link.from.lane !== link.to.lane || byEnd.has(link.to)) {
      turning.push(link)
      continue
    }
    byEnd.set(link.to, { ...link, from: byEnd.get(link.from)?.from ?? link.from })
    byEnd.delete(link.from)
  }
  return [...byEnd.values(), ...turning]
}

/** One path a colour, however many links there are. */
const Strands = memo(function Strands({ layout }: { layout: GraphLayout }): ReactNode {
  const branches = useSession((state) => state.branches)
  const colours = new Map(branches.map(({ id }) => [id, branchColour(branches, id)]))
  const byColour = Map.groupBy(layout.links, (link) => colours.get((link.merges ? link.from : link.to).branchId))
  return [...byColour].map(([colour = 'none', links]) => (
    <path key={colour} stroke={colour} d={joinStraight(links).map(pathOf).join('')} />
  ))
})

interface MinimapProps {
  layout: GraphLayout
  pane: Size
  /** The card that it must not cover. */
  focused: Cell | undefined
  onMove: () => void
}

/** Shows once part of the graph is out of view. Its axes scale apart, since a session is far taller than wide. */
export function Minimap({ layout, pane, focused, onMove }: MinimapProps): ReactNode {
  const flow = useReactFlow()
  const { x, y, zoom } = useViewport()
  const graph = sizeOf(layout)
  if (x >= 0 && y >= 0 && x + graph.width * zoom <= pane.width && y + graph.height * zoom <= pane.height) return null
  const { width } = graph
  // A wide graph of a few rows would be stretched into a comb.
  const height = Math.max(graph.height, pane.height / zoom)
  // Links run near a card's left edge, so the map starts early to keep them centred.
  const left = -cellWidth / 3

  function centre(event: PointerEvent<SVGSVGElement>): void {
    if (event.buttons !== 1) return
    event.currentTarget.setPointerCapture(event.pointerId)
    const box = event.currentTarget.getBoundingClientRect()
    const share = (at: number, start: number, length: number): number => Math.max(0, Math.min(1, (at - start) / length))
    onMove()
    void flow.setCenter(
      share(event.clientX, box.x, box.width) * width,
      share(event.clientY, box.y, box.height) * height,
      { zoom },
    )
  }

  // The window is a layer of its own, so that a pan does not paint the strands again.
  const frame = {
    left: `${(-x / zoom / width) * 100}%`,
    top: `${(-y / zoom / height) * 100}%`,
    width: `${(pane.width / zoom / width) * 100}%`,
    height: `${(pane.height / zoom / height) * 100}%`,
  }
  const own = minimapBox(pane)
  return (
    <div
      className="minimap"
      style={{ left: own.x, top: own.y, width: own.width, height: own.height }}
      data-in-the-way={focused && overlap(own, boxOf(focused, { x, y, zoom }))}
      aria-hidden
    >
      <svg
        viewBox={`${left} 0 ${width} ${height}`}
        preserveAspectRatio="none"
        onPointerDown={centre}
        onPointerMove={centre}
      >
        <Strands layout={layout} />
      </svg>
      <div className="minimap-window" style={frame} />
    </div>
  )
}
