import { pick } from 'es-toolkit'
import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import { branchOff } from './branching.ts'
import { pathBetween } from './lines.ts'

/** A commit's branch, or the one that a rewind set it aside from, until it gets a worktree of its own. */
export function lineOwnerOf(db: Db, branchId: string): BranchRecord {
  const branch = db.branches.get(branchId)
  const { kind, workspaceId, parentBranchId } = branch
  return kind === 'rewound' && !workspaceId && parentBranchId ? lineOwnerOf(db, parentBranchId) : branch
}

function freeLabel(siblings: readonly BranchRecord[]): string {
  let label = 'rewound'
  for (let count = 2; siblings.some((other) => other.label === label); count++) label = `rewound ${count}`
  return label
}

/** Before a head jumps to `toId`: keeps what it leaves as a branch, and takes back what an earlier jump set aside. */
export function setAsideLine(db: Db, branch: BranchRecord, toId: string): void {
  const { left, joined } = pathBetween(db, branch.headId, toId)
  const siblings = db.branches.of(branch.sessionId)
  const rejoined = siblings.filter(
    (other) =>
      other.id !== branch.id &&
      joined.some(({ id }) => id === other.headId) &&
      lineOwnerOf(db, other.id).id === branch.id,
  )
  for (const commit of joined)
    if (rejoined.some(({ id }) => id === commit.branchId)) db.commits.update(commit.id, { branchId: branch.id })
  const owners = new Set(rejoined.length > 0 ? db.commits.of(branch.sessionId).map(({ branchId }) => branchId) : [])
  for (const other of rejoined) {
    const isNeeded =
      owners.has(other.id) || db.drafts.has(other) || siblings.some((it) => it.parentBranchId === other.id)
    if (!isNeeded) db.branches.delete(other.id)
  }

  const own = left.filter((commit) => commit.branchId === branch.id)
  const firstWork = own.find((commit) => commit.kind === 'turn' || commit.kind === 'merge')
  if (!firstWork) return
  const kept = branchOff(db, branch, {
    ...pick(branch, ['headId', 'versionId']),
    kind: 'rewound',
    name: `rewound_${firstWork.id.slice(0, 6)}_${siblings.length}`,
    label: freeLabel(db.branches.of(branch.sessionId)),
    task: firstWork.kind === 'turn' ? firstWork.prompt : '',
    baseId: own[0]?.parentIds[0] ?? null,
    startVersionId: own[0]?.previousVersionId ?? null,
  })
  for (const commit of own) db.commits.update(commit.id, { branchId: kept.id })
}
