import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import { reachableFrom } from '../merge/bases.ts'
import { View } from './marks.ts'

interface Files {
  readonly branch: BranchRecord
  readonly version: Version
  /** The branches that a merge would add. */
  readonly sources?: readonly BranchRecord[]
}

/** Whether an agent that was not allowed everything has written in these files, or in the dependencies that go with them. */
export function holdsAgentsWork(db: Db, { branch, version, sources = [] }: Files): boolean {
  const ancestry = new Map(db.versions.of(branch.sessionId).map((each) => [each.id, each]))
  const branches = [branch, ...sources]
  // The file ancestry lacks a turn that is running, or that was when a sub-agent took its files.
  const heads = db.commits.find(version.id) ? [version.id] : branches.map(({ headId }) => headId)
  const held = heads.flatMap((id) => [...new View(db, id).held])
  const line = reachableFrom(ancestry, [...version.parents, ...held])
  const main = db.branches.get(db.sessions.get(branch.sessionId).mainBranchId)
  return db.commits.byConfinedAgents(db.sessions.projectIdOf(branch)).some((turn) => {
    if (turn.sessionId === branch.sessionId) return line.has(turn.id)
    // Another session's turn is in no line of this one, and yet in its folder.
    const folders = [main, ...branches].map(({ workspaceId }) => workspaceId)
    return turn.createdAt > main.createdAt && folders.includes(turn.workspaceId)
  })
}
