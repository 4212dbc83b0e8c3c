import { useMemo } from 'react'
import type { Branch, Node } from '../../shared/sessions.ts'
import { useNodes } from './nodes.ts'
import { useSession } from './session.ts'

/** The branches that an action on a commit changes. Both are the branch on show, if its chat has the commit. */
export interface Holders {
  /** Forks, spawns and rewinds start from this one. */
  readonly conversation: Branch
  /** Reverts change this one, and its marks say whether the commit is reverted. */
  readonly files: Branch
}

/** Where a branch's work is now: with itself, or after any number of merges with the branch that took it. */
export function takerOf(branches: readonly Branch[], branch: Branch): Branch {
  const others = branches.filter(({ id }) => id !== branch.id)
  const taker = branch.status === 'merged' && others.find(({ id }) => id === branch.mergedInto)
  return taker ? takerOf(others, taker) : branch
}

function lineOf(nodes: readonly Node[], headId: string | null | undefined): Set<string> {
  const firstParents = new Map(nodes.map(({ id, parentIds }) => [id, parentIds[0]]))
  const line = new Set<string>()
  for (let id = headId; id; id = firstParents.get(id)) line.add(id)
  return line
}

export function useHolders(nodes: readonly Node[] | null): (commit: Node) => Holders | undefined {
  const branches = useSession((state) => state.branches)
  const shown = useSession((state) => branches.find(({ id }) => id === state.branchId))
  const headId = shown?.headId
  const line = useMemo(() => nodes && lineOf(nodes, headId), [nodes, headId])
  return (commit) => {
    if (!line) return undefined
    if (shown && line.has(commit.id)) return { conversation: shown, files: shown }
    const own = branches.find(({ id }) => id === commit.branchId)
    return own && { conversation: own, files: takerOf(branches, own) }
  }
}

/** The branch whose files hold a commit of the open session. Undefined until the session's graph is read. */
export function useHolder(commit: Node | null): Branch | undefined {
  const holdersOf = useHolders(useNodes().nodes)
  return commit ? holdersOf(commit)?.files : undefined
}
