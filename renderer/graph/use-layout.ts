import { useMemo, useState } from 'react'
import { layOutGraph, type GraphLayout, type LayoutBranch, type LayoutNode } from '../../shared/graph-layout.ts'

/** The same list as at the last render, unless an item has come, gone or changed in one of `fields`. */
function useUnlessChanged<Item>(items: readonly Item[], fields: readonly (keyof Item)[]): readonly Item[] {
  const [kept, keep] = useState(items)
  const isAlike = (item: Item, index: number): boolean => fields.every((field) => item[field] === kept[index]?.[field])
  if (items === kept || (items.length === kept.length && items.every(isAlike))) return kept
  keep(items)
  return items
}

/** Most events change only a status, a text or a cost, and thousands of cards need not be placed again for those. */
export function useGraphLayout(allNodes: readonly LayoutNode[], allBranches: readonly LayoutBranch[]): GraphLayout {
  // A commit's parents and time never change.
  const nodes = useUnlessChanged(allNodes, ['id', 'branchId'])
  const branches = useUnlessChanged(allBranches, ['id', 'kind', 'status', 'baseId', 'headId'])
  return useMemo(() => layOutGraph(nodes, branches), [nodes, branches])
}
