import { branches, branchesOf, newBranch, type BranchRecord } from '../db/branches.ts'
import { commits, lineFrom, type CommitRecord } from '../db/commits.ts'
import { hasDraft } from '../db/drafts.ts'
import type { Db } from '../db/database.ts'

/** The commits, oldest first, that a head leaves and joins when it moves from one commit to another. */
export function pathBetween(
  db: Db,
  fromId: string | null,
  toId: string,
): { left: CommitRecord[]; joined: CommitRecord[] } {
  const from = [...lineFrom(db, fromId)].toReversed()
  const to = [...lineFrom(db, toId)].toReversed()
  let shared = 0
  while (shared < from.length && from[shared]?.id === to[shared]?.id) shared++
  return { left: from.slice(shared), joined: to.slice(shared) }
}

/** A commit's branch, or the one that a rewind set it aside from, until it gets a worktree of its own. */
export function lineOwnerOf(db: Db, { branchId }: Pick<CommitRecord, 'branchId'>): BranchRecord {
  const branch = branches.get(db, branchId)
  const { kind, workspaceId, parentBranchId } = branch
  return kind === 'rewound' && !workspaceId && parentBranchId ? lineOwnerOf(db, { branchId: parentBranchId }) : branch
}

function freeLabel(siblings: readonly BranchRecord[]): string {
  let label = 'rewound'
  for (let count = 2; siblings.some((other) => other.label === label); count++) label = `rewound ${count}`
  return label
}

/** Before a head jumps to `toId`: keeps what it leaves as a branch, and takes back what an earlier jump set aside. */
export function setAside(
  db: Db,
  branch: BranchRecord,
  toId: string,
): { movedIds: string[]; deletedBranchIds: string[] } {
  const { left, joined } = pathBetween(db, branch.headId, toId)
  const siblings = branchesOf(db, branch.sessionId)
  const rejoined = siblings.filter(
    (other) => other.kind === 'rewound' && !other.workspaceId && joined.some(({ id }) => id === other.headId),
  )
  const adopted = joined.filter((commit) => rejoined.some(({ id }) => id === commit.branchId))
  for (const commit of adopted) commits.update(db, commit.id, { branchId: branch.id })
  const emptied = rejoined
    .filter((other) => !hasDraft(db, other))
    .filter(
      ({ id }) =>
        !siblings.some((other) => other.parentBranchId === id) &&
        commits.where(db, "session_id = ? AND data ->> 'branchId' = ? LIMIT 1", branch.sessionId, id).length === 0,
    )
  for (const { id } of emptied) branches.delete(db, id)

  const own = left.filter((commit) => commit.branchId === branch.id)
  const firstWork = own.find((commit) => commit.kind === 'turn' || commit.kind === 'merge')
  if (firstWork) {
    const name = `rewound_${firstWork.id.slice(0, 6)}_${siblings.length}`
    const { sessionId, headId, versionId, model, agent, approve, depth } = branch
    const kept = newBranch({
      sessionId,
      headId,
      versionId,
      model,
      agent,
      approve,
      depth,
      name,
      label: freeLabel(siblings),
      kind: 'rewound',
      parentBranchId: branch.id,
      task: firstWork.prompt,
      baseId: own[0]?.parentIds[0] ?? null,
      startVersionId: own[0]?.previousVersionId ?? null,
    })
    branches.put(db, kept)
    for (const commit of own) commits.update(db, commit.id, { branchId: kept.id })
  }
  return {
    movedIds: [...adopted, ...(firstWork ? own : [])].map(({ id }) => id),
    deletedBranchIds: emptied.map(({ id }) => id),
  }
}
