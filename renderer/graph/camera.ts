import { useReactFlow, type Viewport } from '@xyflow/react'
import { useEffect, useEffectEvent, useRef } from 'react'
import type { Cell, GraphLayout } from '../../shared/graph-layout.ts'
import { useDrag } from './drag.ts'
import { boxOf, minimapBox, overlap, sizeOf, type Box, type Point, type Size } from './geometry.ts'

const margin = { side: 20, top: 28, bottom: 60 }
/** Below this, titles cannot be read; a wider graph is panned. */
const smallestFramedZoom = 0.7

export interface Camera {
  /** Frames the newest commits, and keeps doing so until the user pans or zooms. */
  readonly follow: () => void
  readonly stopFollowing: () => void
  /** Pans to a card that is out of view: by as little as it takes, or until the card is at half height. */
  readonly reveal: (cell: Cell, how?: 'nearest' | 'centre') => void
}

function frame(content: Size, pane: Size): Viewport {
  const zoom = Math.max(smallestFramedZoom, Math.min(1, (pane.width - 2 * margin.side) / content.width))
  return {
    zoom,
    x: Math.round(Math.max(margin.side, (pane.width - content.width * zoom) / 2)),
    y: Math.round(Math.min(margin.top, pane.height - margin.bottom - content.height * zoom)),
  }
}

/** How far to move a span so that it lies between two bounds. */
function shiftInto(start: number, length: number, low: number, high: number): number {
  return start < low ? low - start : Math.min(0, high - start - length)
}

/** The least pan that leaves a card within the margins and clear of the minimap. */
function shiftIntoView(card: Box, pane: Size): Point {
  const x = shiftInto(card.x, card.width, margin.side, pane.width - margin.side)
  const y = shiftInto(card.y, card.height, margin.top, pane.height - margin.bottom)
  const minimap = minimapBox(pane)
  if (!overlap({ ...card, x: card.x + x, y: card.y + y }, minimap)) return { x, y }
  return { x: shiftInto(card.x, card.width, margin.side, minimap.x - margin.side), y }
}

export function useCamera(layout: GraphLayout, pane: Size): Camera {
  const flow = useReactFlow()
  const following = useRef(true)
  const content = sizeOf(layout)
  const glide = matchMedia('(prefers-reduced-motion: reduce)').matches ? 0 : 200

  const reframe = useEffectEvent((duration: number) => {
    if (!following.current || useDrag.getState().sources.length > 0) return
    void flow.setViewport(frame(content, pane), { duration, interpolate: 'linear' })
  })
  useEffect(() => reframe(glide), [content.width, content.height, glide])
  useEffect(() => reframe(0), [pane.width, pane.height, flow.viewportInitialized])

  return {
    follow() {
      following.current = true
      void flow.setViewport(frame(content, pane), { duration: glide, interpolate: 'linear' })
    },
    stopFollowing() {
      following.current = false
    },
    reveal(cell, how = 'nearest') {
      const viewport = flow.getViewport()
      const card = boxOf(cell, viewport)
      const least = shiftIntoView(card, pane)
      if (Math.abs(least.x) < 1 && Math.abs(least.y) < 1) return
      // Near either end of the graph, centring would fill half the pane with nothing.
      const lowest = pane.height - margin.bottom - content.height * viewport.zoom
      const centred = Math.min(margin.top, Math.max(lowest, viewport.y + (pane.height - card.height) / 2 - card.y))
      const y = how === 'centre' && Math.abs(least.y) >= 1 ? centred : viewport.y + least.y
      const { x } = shiftIntoView(boxOf(cell, { ...viewport, y }), pane)
      following.current = false
      void flow.setViewport({ ...viewport, x: viewport.x + x, y })
    },
  }
}
