import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { layOutGraph, neighbour, type LayoutBranch, type LayoutNode } from '../../shared/graph-layout.ts'

type Move = { type: 'turn' | 'fork' | 'merge' | 'discard'; a: number; b: number }

function play(moves: Move[]): { nodes: LayoutNode[]; branches: LayoutBranch[] } {
  const nodes: LayoutNode[] = [{ id: 'root', branchId: 'main', parentIds: [], createdAt: 0 }]
  const branches: LayoutBranch[] = [
    { id: 'main', kind: 'main', status: 'idle', baseId: null, headId: 'root', createdAt: 0 },
  ]
  moves.forEach(({ type, a, b }, index) => {
    const createdAt = index + 1
    const branch = branches[a % branches.length]!
    const other = branches[b % branches.length]!
    if (type === 'fork') {
      branches.push({
        id: `b${index}`,
        kind: 'fork',
        status: 'idle',
        baseId: branch.headId,
        headId: branch.headId,
        createdAt,
      })
      return
    }
    if (type === 'discard') {
      if (branch.kind !== 'main') branch.status = 'discarded'
      return
    }
    const parentIds = type === 'merge' && other !== branch ? [branch.headId!, other.headId!] : [branch.headId!]
    nodes.push({ id: `n${index}`, branchId: branch.id, parentIds, createdAt })
    branch.headId = `n${index}`
  })
  return { nodes, branches }
}

function layOut(moves: Move[]) {
  const { nodes, branches } = play(moves)
  return layOutGraph(nodes, branches)
}

const histories = fc.array(
  fc.record({ type: fc.constantFrom('turn', 'fork', 'merge'), a: fc.nat(20), b: fc.nat(20) }),
  { maxLength: 60, size: 'max' },
)
const withDiscards = fc.array(
  fc.record({ type: fc.constantFrom('turn', 'fork', 'merge', 'discard'), a: fc.nat(20), b: fc.nat(20) }),
  { maxLength: 60, size: 'max' },
)
const seeded = { seed: 5, numRuns: 200 }

test('a commit never moves when later commits and branches arrive', async () => {
  await fc.assert(
    fc.property(histories, fc.nat(60), (moves, count) => {
      const later = layOut(moves)
      const earlier = [...layOut(moves.slice(0, count)).cells.values()].filter((cell) => cell.type === 'commit')
      expect(earlier.map((cell) => later.cells.get(cell.id))).toEqual(earlier)
    }),
    seeded,
  )
})

test('no two cells overlap, and every link runs downwards', async () => {
  await fc.assert(
    fc.property(withDiscards, (moves) => {
      const { cells, links } = layOut(moves)
      expect(new Set(cells.values().map(({ lane, row }) => `${lane} ${row}`)).size).toBe(cells.size)
      expect(links.filter(({ from, to }) => from.row >= to.row)).toEqual([])
    }),
    seeded,
  )
})

test('a long session of merged sub-agents stays two lanes wide', () => {
  const rounds = Array.from({ length: 1000 }, (_, round): Move[] => [
    { type: 'fork', a: 0, b: 0 },
    { type: 'turn', a: round + 1, b: 0 },
    { type: 'merge', a: 0, b: round + 1 },
  ])
  expect(layOut(rounds.flat()).lanes).toBe(2)
})

test('discarded branches, with or without a turn, give up their lanes', () => {
  const rounds = Array.from({ length: 100 }, (_, round): Move[] => [
    { type: 'fork', a: 0, b: 0 },
    ...(round % 2 === 0 ? [{ type: 'turn' as const, a: round + 1, b: 0 }] : []),
    { type: 'discard', a: round + 1, b: 0 },
    { type: 'turn', a: 0, b: 0 },
    { type: 'turn', a: 0, b: 0 },
  ])
  expect(layOut(rounds.flat()).lanes).toBe(2)
})

test('sub-agents of one parent sit side by side, and arrow keys step between them', () => {
  const layout = layOut([
    { type: 'fork', a: 0, b: 0 },
    { type: 'fork', a: 0, b: 0 },
    { type: 'turn', a: 2, b: 0 },
    { type: 'turn', a: 1, b: 0 },
  ])
  const first = layout.cells.get('n3')!
  expect(first).toMatchObject({ lane: 1, row: 1 })
  expect(neighbour(layout, first, 'right')).toMatchObject({ id: 'n2', lane: 2, row: 1 })
  expect(neighbour(layout, first, 'down')).toMatchObject({ type: 'tip', id: 'b0' })
  expect(neighbour(layout, first, 'up')?.id).toBe('root')
})
