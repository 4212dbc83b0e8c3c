import { ReactFlowProvider } from '@xyflow/react'
import { Waypoints } from 'lucide-react'
import { useEffect, useRef, useState, type ReactNode } from 'react'
import { useSession } from '../state/session.ts'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { Canvas } from './Canvas.tsx'
import type { Size } from './geometry.ts'
import { useNodes } from '../state/nodes.ts'
import { clearSelection } from '../state/graph-selection.ts'
import '@xyflow/react/base.css'
import './graph.css'

function SessionGraph({ pane }: { pane: Size }): ReactNode {
  const { nodes, error, retry } = useNodes()
  useEffect(() => clearSelection, [])
  if (error !== null) return <Failure error={error} retry={retry} />
  if (!nodes) return <Loading />
  if (nodes.length === 0) {
    return (
      <Empty icon={Waypoints} title="No turns yet">
        Each turn becomes a node that holds its conversation and its files. Sub-agents branch off, and you drag them
        back to merge.
      </Empty>
    )
  }
  return (
    <ReactFlowProvider>
      <Canvas nodes={nodes} pane={pane} />
    </ReactFlowProvider>
  )
}

export function GraphPane(): ReactNode {
  const sessionId = useSession(({ session }) => session?.id)
  const element = useRef<HTMLDivElement>(null)
  const [pane, setPane] = useState<Size>()
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setPane(entry?.contentRect))
    if (element.current) observer.observe(element.current)
    return () => observer.disconnect()
  }, [])
  return (
    <div className="graph-pane" ref={element}>
      {sessionId && pane && <SessionGraph key={sessionId} pane={pane} />}
    </div>
  )
}
