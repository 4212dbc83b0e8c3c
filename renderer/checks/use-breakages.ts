import { describeBreakage } from '../../shared/check-text.ts'
import { openMerge } from '../actions/merge.ts'
import { useChecks } from '../state/checks.ts'
import { useSession } from '../state/session.ts'

interface Warning {
  readonly id: string
  readonly text: string
  /** The branches that this one fails with. */
  readonly others: string[]
  /** Opens that merge's preview at the check's output. */
  readonly show: () => void
}

/** What the forecast has found of a branch that passes alone. */
export function useBreakages(branchId: string): Warning[] {
  const branches = useSession((state) => state.branches)
  const labelOf = (wanted: string): string => branches.find(({ id }) => id === wanted)?.label ?? wanted
  return useChecks(({ breakages }) => breakages)
    .filter(({ branchIds }) => branchIds.includes(branchId))
    .map((breakage) => {
      const { checkId, intoId, branchIds } = breakage
      return {
        id: checkId,
        text: describeBreakage(breakage, labelOf),
        others: (branchIds.length > 1 ? branchIds.filter((id) => id !== branchId) : [intoId]).map(labelOf),
        show: () => openMerge({ into: intoId, branches: branchIds, page: 'check' }),
      }
    })
}
