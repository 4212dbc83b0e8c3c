import { Background, ReactFlow, useReactFlow, useViewport, ViewportPortal } from '@xyflow/react'
import { useEffect, useEffectEvent, useMemo, useRef, type KeyboardEvent, type ReactNode } from 'react'
import { flushSync } from 'react-dom'
import { neighbour, type Cell, type Direction } from '../../shared/graph-layout.ts'
import type { Node } from '../../shared/sessions.ts'
import { openMerge } from '../actions/merge.ts'
import { useSession } from '../state/session.ts'
import { useCamera } from './camera.ts'
import { DragGhost, DragLine } from './DragGhost.tsx'
import { Find, findCells } from './Find.tsx'
import { rangeInView, type Size } from './geometry.ts'
import { Minimap } from './Minimap.tsx'
import { Scene, type SceneProps } from './Scene.tsx'
import {
  clearSelection,
  closeFind,
  focusCell,
  togglePicked,
  useFind,
  useGraphFocus,
  withPicked,
} from '../state/graph-selection.ts'
import { Toolbar } from './Toolbar.tsx'
import { useGraphLayout } from './use-layout.ts'

const directions: Partial<Record<string, Direction>> = {
  ArrowUp: 'up',
  ArrowDown: 'down',
  ArrowLeft: 'left',
  ArrowRight: 'right',
}

function isOnCard({ target }: KeyboardEvent): boolean {
  return target instanceof HTMLElement && target.dataset.cell !== undefined
}

/** Renders on every frame of a pan, so that `Scene` need only render when the range changes. */
function SceneInView({ pane, ...scene }: SceneProps & { pane: Size }): ReactNode {
  return <Scene {...scene} {...rangeInView(useViewport(), pane)} />
}

/**
 * React Flow pans and zooms. The cards are drawn by `Scene` and not as its nodes, because on a grid the rows in view
 * are known without measuring or mounting the rest.
 */
export function Canvas({ nodes, pane }: { nodes: readonly Node[]; pane: Size }): ReactNode {
  const branches = useSession((state) => state.branches)
  const branchId = useSession((state) => state.branchId)
  const layout = useGraphLayout(nodes, branches)
  const camera = useCamera(layout, pane)
  const element = useRef<HTMLDivElement>(null)
  const { cellId, sought } = useGraphFocus()
  const chosen = layout.cells.get(cellId ?? '')
  const focused = chosen ?? layout.cells.get(branchId ?? '')
  const { query, requests } = useFind()
  const found = useMemo(() => findCells(nodes, branches, query), [nodes, branches, query])

  const { viewportInitialized } = useReactFlow()
  const destination = viewportInitialized && sought ? chosen : undefined
  const goTo = useEffectEvent((cell: Cell) => {
    camera.reveal(cell, 'centre')
    focusCell(cell.id)
  })
  useEffect(() => destination && goTo(destination), [destination])

  // Choosing a commit opens the details, which take their room from the graph.
  const keepInView = useEffectEvent(() => {
    const inUse = cellId === useSession.getState().selectedCommitId || element.current?.matches(':focus-within')
    if (chosen && inUse) camera.reveal(chosen)
  })
  useEffect(() => keepInView(), [pane.width, pane.height])

  function leaveFind(): void {
    closeFind()
    moveTo(focused)
  }

  function moveTo(cell: Cell | undefined): void {
    if (!cell) return
    flushSync(() => focusCell(cell.id))
    element.current?.querySelector<HTMLElement>(`[data-cell="${cell.id}"]`)?.focus({ preventScroll: true })
    camera.reveal(cell)
  }

  function revealAfterTab(event: KeyboardEvent): void {
    if (event.key === 'Tab' && focused && isOnCard(event)) camera.reveal(focused)
  }

  function handleKey(event: KeyboardEvent): void {
    if (!focused || !isOnCard(event) || event.ctrlKey || event.metaKey || event.altKey) return
    const direction = directions[event.key]
    if (direction) moveTo(neighbour(layout, focused, direction))
    else if (event.key === 'Home') moveTo(layout.cells.get(nodes[0]?.id ?? ''))
    else if (event.key === 'End') moveTo(layout.cells.get(focused.branchId))
    else if (event.key === ' ') togglePicked(focused.branchId)
    else if (event.key.toLowerCase() === 'm') openMerge({ branches: withPicked(focused.branchId) })
    else if (event.key === 'Escape') clearSelection()
    else return
    event.preventDefault()
  }

  return (
    <div className="graph" ref={element} onKeyDown={handleKey} onKeyUp={revealAfterTab}>
      <ReactFlow
        aria-label="Graph of context commits"
        aria-describedby="graph-keys"
        minZoom={0.25}
        maxZoom={1.5}
        panOnScroll
        panOnScrollSpeed={1}
        zoomOnDoubleClick={false}
        disableKeyboardA11y
        deleteKeyCode={null}
        selectionKeyCode={null}
        panActivationKeyCode={null}
        proOptions={{ hideAttribution: true }}
        onMove={(byUser) => byUser && camera.stopFollowing()}
        onPaneClick={clearSelection}
      >
        <Background gap={19} size={1.2} color="var(--border-strong)" />
        <ViewportPortal>
          <DragLine layout={layout} pane={element} />
          <SceneInView
            pane={pane}
            layout={layout}
            nodes={nodes}
            found={found}
            focusedId={focused?.id}
            onFocus={focusCell}
          />
        </ViewportPortal>
      </ReactFlow>
      <p id="graph-keys" className="visually-hidden">
        Arrow keys move, Enter opens, Space selects a branch, M merges, Shift+F10 opens the menu.
      </p>
      <Minimap layout={layout} pane={pane} focused={chosen} onMove={camera.stopFollowing} />
      <Toolbar camera={camera}>
        {requests > 0 && <Find search={(text) => findCells(nodes, branches, text)} found={found} onClose={leaveFind} />}
      </Toolbar>
      <DragGhost />
    </div>
  )
}
