import { memo, useMemo, type CSSProperties, type ReactNode } from 'react'
import type { GraphLayout } from '../../shared/graph-layout.ts'
import type { Node } from '../../shared/sessions.ts'
import { branchColour } from '../ui/branch-marks.tsx'
import { useHolders } from '../state/holders.ts'
import { useSession } from '../state/session.ts'
import { CommitCard, TipCard } from './cards.tsx'
import { useDrag } from './drag.ts'
import { cellHeight, cellInRange, cellWidth, linkInRange, pathOf, placeOf, type Range } from './geometry.ts'
import { useSelection } from '../state/graph-selection.ts'

export interface SceneProps {
  layout: GraphLayout
  nodes: readonly Node[]
  /** The cards that find has matched, while it has a query. */
  found: readonly string[] | null
  /** The one card that Tab reaches. It stays mounted out of view, or the focus would be lost. */
  focusedId: string | undefined
  onFocus: (cellId: string) => void
}

/** The links and cards within a range of the grid. */
export const Scene = memo(function Scene(props: SceneProps & Range): ReactNode {
  const { layout, nodes, found, focusedId, onFocus, ...range } = props
  const branches = useSession((state) => state.branches)
  const nodesById = useMemo(() => new Map(nodes.map((node) => [node.id, node])), [nodes])
  const holdersOf = useHolders(nodes)
  const picked = useSelection((state) => state.picked)
  const sources = useDrag((state) => state.sources)
  const targetId = useDrag((state) => state.targetId)
  const verdict = useDrag((state) => state.forecast?.verdict)
  const cells = layout.cells.values().filter((cell) => cellInRange(cell, range) || cell.id === focusedId)

  return (
    <div className="graph-scene" data-dragging={sources.length > 0 || undefined}>
      <svg className="graph-links" aria-hidden>
        {layout.links
          .filter((link) => linkInRange(link, range))
          // Where links overlap, the one that turns off first is on top, so each stretch has its nearest lane's colour.
          .sort((a, b) => Math.abs(b.to.lane - b.from.lane) - Math.abs(a.to.lane - a.from.lane))
          .map((link) => (
            <path
              key={`${link.from.id} ${link.to.id}`}
              d={pathOf(link)}
              stroke={branchColour(branches, (link.merges ? link.from : link.to).branchId)}
            />
          ))}
      </svg>
      {cells.toArray().map((cell) => {
        const branch = branches.find(({ id }) => id === cell.branchId)
        const node = nodesById.get(cell.id)
        const holders = node && holdersOf(node)
        if (!branch) return null
        const { x, y } = placeOf(cell)
        const style: CSSProperties & { '--lane': string } = {
          '--lane': branchColour(branches, branch.id),
          translate: `${x}px ${y}px`,
          width: cellWidth,
          height: cellHeight,
        }
        return (
          <div
            key={cell.id}
            className="graph-cell nopan"
            style={style}
            data-drop={branch.id}
            data-picked={picked.includes(branch.id) || undefined}
            data-dragged={sources.includes(branch.id) || undefined}
            data-verdict={branch.id === targetId ? verdict : undefined}
            data-found={found?.includes(cell.id) ? (cell.id === focusedId ? 'current' : 'other') : undefined}
            onFocus={() => onFocus(cell.id)}
          >
            {node && holders ? (
              <CommitCard node={node} {...holders} branch={branch} tabbable={cell.id === focusedId} />
            ) : (
              <TipCard branch={branch} tabbable={cell.id === focusedId} />
            )}
          </div>
        )
      })}
    </div>
  )
})
