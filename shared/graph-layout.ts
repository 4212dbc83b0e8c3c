import type { Branch, Node } from './sessions.ts'

export type LayoutNode = Pick<Node, 'id' | 'branchId' | 'parentIds' | 'createdAt'>
export type LayoutBranch = Pick<Branch, 'id' | 'kind' | 'status' | 'baseId' | 'headId' | 'createdAt'>

/** A place on the grid. A commit has its own id; a branch's tip has the branch's. */
export interface Cell {
  readonly type: 'commit' | 'tip'
  readonly id: string
  readonly branchId: string
  readonly lane: number
  readonly row: number
}

type Place = Pick<Cell, 'lane' | 'row'>

export interface Link {
  readonly from: Cell
  readonly to: Cell
  /** A merge's link runs down the lane that it leaves; any other down the lane that it enters. */
  readonly merges: boolean
}

export interface GraphLayout {
  readonly cells: ReadonlyMap<string, Cell>
  readonly links: readonly Link[]
  readonly lanes: number
  readonly rows: number
}

interface Lane {
  readonly index: number
  /** Null once its branch is merged or set aside, so that a long session stays narrow. */
  holder: string | null
  firstFreeRow: number
}

/** Nothing more is expected of it: it was discarded, or holds the turns that a rewind left. */
function isSetAside({ kind, status }: LayoutBranch): boolean {
  return status === 'discarded' || (kind === 'rewound' && status === 'idle')
}

/**
 * Where the branches that are set aside end: at their last commit, or at their own id if they have none. One that was
 * ever merged is left out, because the merge's link runs down its lane.
 */
function deadEndsOf(nodes: readonly LayoutNode[], branches: readonly LayoutBranch[]): Set<string> {
  const lastIds = new Map(nodes.map(({ id, branchId }) => [branchId, id]))
  const sourceIds = new Set(nodes.flatMap(({ parentIds }) => parentIds.slice(1)))
  const merged = new Set(nodes.filter(({ id }) => sourceIds.has(id)).map(({ branchId }) => branchId))
  const ended = branches.filter((branch) => isSetAside(branch) && !merged.has(branch.id))
  return new Set(ended.map(({ id }) => lastIds.get(id) ?? id))
}

/**
 * Gives each commit a lane and a row. `nodes` come oldest first, and each is placed from what came before it alone,
 * so a new commit or branch never moves an old commit.
 */
export function layOutGraph(nodes: readonly LayoutNode[], branches: readonly LayoutBranch[]): GraphLayout {
  const cells = new Map<string, Cell>()
  const links: Link[] = []
  const lanes: Lane[] = []
  const lastCells = new Map<string, Cell>()
  const deadEnds = deadEndsOf(nodes, branches)
  const closedTips = new Map<string, Place>()
  const mainId = branches.find((branch) => branch.kind === 'main')?.id
  const unborn = branches.toSorted(
    (a, b) => Number(a.id === mainId) - Number(b.id === mainId) || b.createdAt - a.createdAt,
  )
  const cellOf = (id: string | null): Cell | undefined => (id === null ? undefined : cells.get(id))

  function laneFor(branchId: string, row: number): Lane {
    const lane =
      lanes.find(({ holder }) => holder === branchId) ??
      lanes.find(({ holder, firstFreeRow }) => holder === null && firstFreeRow <= row) ??
      (lanes[lanes.length] = { index: lanes.length, holder: null, firstFreeRow: 0 })
    lane.holder = branchId
    return lane
  }

  function close(branchId: string, lane: Lane, row: number): void {
    const place = freePlace(lane, row)
    closedTips.set(branchId, place)
    lane.holder = null
    lane.firstFreeRow = place.row + 1
  }

  // A branch takes its lane when it is made, not at its first commit, which may wait in a queue.
  function seatBranchesUntil(time: number): void {
    for (let next = unborn.at(-1); next && (next.createdAt <= time || next.id === mainId); next = unborn.at(-1)) {
      unborn.pop()
      if (lastCells.has(next.id)) continue
      const row = (cellOf(next.baseId)?.row ?? -1) + 1
      const lane = laneFor(next.id, row)
      if (deadEnds.has(next.id)) close(next.id, lane, row)
    }
  }

  for (const node of nodes) {
    seatBranchesUntil(node.createdAt)
    const [first, ...merged] = node.parentIds.map(cellOf)
    const sources = merged.filter((cell) => cell !== undefined)
    // A merged branch's tip takes the row between its head and the merge.
    const earliest = Math.max((first?.row ?? -1) + 1, ...sources.map((source) => source.row + 2))
    const lane = laneFor(node.branchId, (first?.row ?? -1) + 1)
    const row = Math.max(earliest, lane.firstFreeRow)
    const cell: Cell = { type: 'commit', id: node.id, branchId: node.branchId, lane: lane.index, row }
    lane.firstFreeRow = row + 1
    cells.set(cell.id, cell)
    lastCells.set(cell.branchId, cell)
    if (first) links.push({ from: first, to: cell, merges: false })
    if (deadEnds.has(node.id)) close(node.branchId, lane, row + 1)

    for (const source of sources) {
      links.push({ from: source, to: cell, merges: true })
      const left = lanes[source.lane]
      if (!left || left === lane || left.holder !== source.branchId) continue
      left.firstFreeRow = Math.max(left.firstFreeRow, row)
      if (source.branchId !== mainId && lastCells.get(source.branchId) === source) left.holder = null
    }
  }
  seatBranchesUntil(Infinity)

  for (const branch of branches) {
    const last = lastCells.get(branch.id)
    const head = cellOf(branch.headId) ?? last ?? cellOf(branch.baseId)
    const row = ((last ?? head)?.row ?? -1) + 1
    const place = last
      ? { lane: last.lane, row }
      : (closedTips.get(branch.id) ?? freePlace(laneFor(branch.id, row), row))
    const tip: Cell = { type: 'tip', id: branch.id, branchId: branch.id, ...place }
    cells.set(tip.id, tip)
    if (head) links.push({ from: head, to: tip, merges: false })
  }

  const rows = cells.values().reduce((most, cell) => Math.max(most, cell.row + 1), 0)
  return { cells, links, lanes: lanes.length, rows }
}

function freePlace(lane: Lane, row: number): Place {
  return { lane: lane.index, row: Math.max(row, lane.firstFreeRow) }
}

export type Direction = 'up' | 'down' | 'left' | 'right'

/** The cell that an arrow key leads to: the nearest in that direction, where a lane counts as four rows. */
export function neighbour(layout: GraphLayout, from: Cell, direction: Direction): Cell | undefined {
  const sign = direction === 'up' || direction === 'left' ? -1 : 1
  const vertical = direction === 'up' || direction === 'down'
  let best: Cell | undefined
  let shortest = Infinity
  for (const cell of layout.cells.values()) {
    const rows = cell.row - from.row
    const lanes = cell.lane - from.lane
    if ((vertical ? rows : lanes) * sign <= 0) continue
    const distance = vertical ? Math.abs(rows) + Math.abs(lanes) * 4 : Math.abs(lanes) * 4 + Math.abs(rows)
    if (distance < shortest) [best, shortest] = [cell, distance]
  }
  return best
}
