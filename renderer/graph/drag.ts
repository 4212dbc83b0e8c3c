import type { PointerEvent as ReactPointerEvent } from 'react'
import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'
import { api } from '../host/api.ts'
import { openMerge } from '../actions/merge.ts'
import { useChecks } from '../state/checks.ts'
import { plural } from '../ui/format.ts'
import type { Point } from './geometry.ts'
import { clearSelection, withPicked } from '../state/graph-selection.ts'

export interface Forecast {
  readonly verdict: 'checking' | 'clean' | 'conflict' | 'failing' | 'refused'
  readonly text: string
}

interface Drag {
  /** Empty while nothing is dragged. */
  readonly sources: readonly string[]
  readonly pointer: Point
  readonly targetId: string | null
  readonly forecast: Forecast | null
}

const atRest: Drag = { sources: [], pointer: { x: 0, y: 0 }, targetId: null, forecast: null }
export const useDrag = create<Drag>(() => atRest)

/** A press that moves less than this many pixels is a click. */
const threshold = 5

async function forecastMerge(into: string, branches: string[]): Promise<Forecast> {
  try {
    const { conflicts, files } = await api.operations.merge({ into, branches, dryRun: true })
    if (conflicts.length > 0) return { verdict: 'conflict', text: plural(conflicts.length, 'conflict') }
    const text = `Clean · ${files.length > 0 ? plural(files.length, 'file') : 'context only'}`
    const check = useChecks.getState().command && (await api.checks.get(await api.checks.ofMerge({ into, branches })))
    if (check && check.status === 'failed') return { verdict: 'failing', text: `${text} · fails the check` }
    return { verdict: 'clean', text: check && check.status === 'passed' ? `${text} · passes the check` : text }
  } catch (error) {
    return { verdict: 'refused', text: messageOf(error) }
  }
}

/** Follows a press on one of a branch's cards, and opens the merge's preview if it ends on another branch. */
export function beginDrag(press: ReactPointerEvent, branchId: string): void {
  if (press.button !== 0) return
  const sources = withPicked(branchId)
  const forecasts = new Map<string, Promise<Forecast>>()
  const listening = new AbortController()
  const { signal } = listening
  let moved = false

  function aim(pointer: Point): void {
    const under = document.elementFromPoint(pointer.x, pointer.y)?.closest<HTMLElement>('[data-drop]')?.dataset.drop
    const targetId = under === undefined || sources.includes(under) ? null : under
    const changed = targetId !== useDrag.getState().targetId
    useDrag.setState({ sources, pointer, targetId })
    if (!changed) return
    useDrag.setState({ forecast: targetId === null ? null : { verdict: 'checking', text: 'Checking…' } })
    if (targetId !== null) void showForecast(targetId)
  }

  async function showForecast(targetId: string): Promise<void> {
    if (!forecasts.has(targetId)) forecasts.set(targetId, forecastMerge(targetId, sources))
    const forecast = await forecasts.get(targetId)
    if (!signal.aborted && useDrag.getState().targetId === targetId) useDrag.setState({ forecast })
  }

  function end(): void {
    listening.abort()
    useDrag.setState(atRest)
  }

  function move({ clientX, clientY }: PointerEvent): void {
    moved ||= Math.hypot(clientX - press.clientX, clientY - press.clientY) > threshold
    if (moved) aim({ x: clientX, y: clientY })
  }

  function drop(release: PointerEvent): void {
    // The graph may have panned under a pointer that stood still.
    move(release)
    const { targetId } = useDrag.getState()
    end()
    if (targetId === null) return
    clearSelection()
    openMerge({ into: targetId, branches: sources })
  }

  window.addEventListener('pointermove', move, { signal })
  window.addEventListener('pointerup', drop, { signal })
  window.addEventListener('pointercancel', end, { signal })
  window.addEventListener('keydown', ({ key }) => key === 'Escape' && end(), { signal, capture: true })
}
