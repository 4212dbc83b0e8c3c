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
