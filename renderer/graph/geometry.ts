import type { Cell, GraphLayout, Link } from '../../shared/graph-layout.ts'

export const cellWidth = 200
export const cellHeight = 62
export const laneWidth = cellWidth + 20
export const rowHeight = cellHeight + 24
/** Links meet a card above and below its shape. */
const rail = 20
const corner = 12

export interface Point {
  readonly x: number
  readonly y: number
}

export interface Size {
  readonly width: number
  readonly height: number
}

/** The rows and lanes in view, ends included. */
export interface Range {
  readonly firstRow: number
  readonly lastRow: number
  readonly firstLane: number
  readonly lastLane: number
}

export function placeOf(cell: Cell): Point {
  return { x: cell.lane * laneWidth, y: cell.row * rowHeight }
}

export type Box = Point & Size

/** Where a cell is in the pane. */
export function boxOf(cell: Cell, { x, y, zoom }: Point & { zoom: number }): Box {
  const place = placeOf(cell)
  return { x: place.x * zoom + x, y: place.y * zoom + y, width: cellWidth * zoom, height: cellHeight * zoom }
}

export function minimapBox(pane: Size): Box {
  const [width, height] = [80, Math.min(112, pane.height * 0.3)]
  return { x: pane.width - 12 - width, y: pane.height - 52 - height, width, height }
}

export function overlap(a: Box, b: Box): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height
}

export function sizeOf(layout: GraphLayout): Size {
  return { width: (layout.lanes - 1) * laneWidth + cellWidth, height: (layout.rows - 1) * rowHeight + cellHeight }
}

/** Rounded outwards to blocks of rows, so that most frames of a pan render nothing new. */
export function rangeInView(viewport: Point & { zoom: number }, pane: Size): Range {
  const block = 4
  const rowAt = (y: number): number => (y - viewport.y) / viewport.zoom / rowHeight
  const laneAt = (x: number): number => (x - viewport.x) / viewport.zoom / laneWidth
  return {
    firstRow: Math.floor(rowAt(0) / block) * block - 1,
    lastRow: Math.ceil(rowAt(pane.height) / block) * block + 1,
    firstLane: Math.floor(laneAt(0)) - 1,
    lastLane: Math.ceil(laneAt(pane.width)) + 1,
  }
}

export function cellInRange({ row, lane }: Cell, range: Range): boolean {
  return row >= range.firstRow && row <= range.lastRow && lane >= range.firstLane && lane <= range.lastLane
}

export function linkInRange({ from, to }: Link, range: Range): boolean {
  return to.row >= range.firstRow && from.row <= range.lastRow
}

/** Links change lanes only in the gap between two rows, where no card is. */
export function pathOf({ from, to, merges }: Link): string {
  const [x1, y1] = [placeOf(from).x + rail, placeOf(from).y + cellHeight]
  const [x2, y2] = [placeOf(to).x + rail, placeOf(to).y]
  // A link starts behind its card, so that the minimap, which has no cards, shows an unbroken line.
  const start = `M${x1} ${y1 - cellHeight}`
  if (x1 === x2) return `${start}V${y2}`
  const halfGap = (rowHeight - cellHeight) / 2
  const y = merges ? y2 - halfGap : y1 + halfGap
  const turn = Math.sign(x2 - x1) * corner
  return `${start}V${y - corner}Q${x1} ${y} ${x1 + turn} ${y}H${x2 - turn}Q${x2} ${y} ${x2} ${y + corner}V${y2}`
}
