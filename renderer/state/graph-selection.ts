import { create } from 'zustand'

interface Selection {
  /** The branches to merge together, in the order they were picked. */
  readonly picked: readonly string[]
  /** The commit that waits for another to be compared with. */
  readonly compareFrom: string | null
}

export const useSelection = create<Selection>(() => ({ picked: [], compareFrom: null }))

export function togglePicked(branchId: string): void {
  useSelection.setState(({ picked }) => ({
    picked: picked.includes(branchId) ? picked.filter((id) => id !== branchId) : [...picked, branchId],
  }))
}

export function clearSelection(): void {
  useSelection.setState({ picked: [], compareFrom: null })
}

/** Acting on a picked branch acts on all that are picked. */
export function withPicked(branchId: string): string[] {
  const { picked } = useSelection.getState()
  return picked.includes(branchId) ? [...picked] : [branchId]
}

interface GraphFocus {
  /** The commit or branch that the user went to last. */
  readonly cellId: string | null
  /** It was chosen outside the graph's cards, and the graph has yet to bring it into view. */
  readonly sought: boolean
}

export const useGraphFocus = create<GraphFocus>(() => ({ cellId: null, sought: false }))

export function focusCell(cellId: string): void {
  useGraphFocus.setState({ cellId, sought: false })
}

export function showInGraph(cellId: string | null): void {
  useGraphFocus.setState({ cellId, sought: true })
}

/** The graph's find, which is open while `requests` is above zero. Each request takes the focus again. */
export const useFind = create<{ query: string; requests: number }>(() => ({ query: '', requests: 0 }))

export function openFind(): void {
  useFind.setState(({ requests }) => ({ requests: requests + 1 }))
}

export function closeFind(): void {
  useFind.setState({ query: '', requests: 0 })
}
