import type { BranchRecord } from '../db/branches.ts'
import { commitsOf, conversationOf, type CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { listFiles } from './file-lists.ts'
import { present } from './proposal.ts'

/** The commits that a branch's model has seen or been told of. */
export function knownTo(db: Db, branch: BranchRecord): Set<string> {
  const byId = new Map(commitsOf(db, branch.sessionId).map((commit) => [commit.id, commit]))
  const known = new Set(present(branch.headId))
  for (const id of known) {
    const commit = byId.get(id)
    const carriesContext = commit && !commit.reverted && commit.only !== 'files'
    for (const parentId of commit?.parentIds.slice(0, carriesContext ? undefined : 1) ?? []) known.add(parentId)
  }
  return known
}

/** A branch's new requests, final replies and changed files, as prose. */
export function narrate(db: Db, branch: BranchRecord, known: ReadonlySet<string>): string {
  const news = conversationOf(db, branch).filter((commit) => !known.has(commit.id) && !commit.reverted)
  return news.toArray().toReversed().map(retell).filter(Boolean).join('\n\n')
}

const longestCommandOutput = 2000

function retell(commit: CommitRecord): string {
  if (commit.kind === 'merge' || (commit.kind === 'revert' && commit.flips.length === 0)) return commit.narration
  if (commit.kind !== 'turn') return ''
  const reply = commit.agent === 'command' ? commit.text.slice(-longestCommandOutput) : commit.text
  return [
    commit.prompt && `Request: ${commit.prompt}`,
    reply.trim() && `Reply: ${reply.trim()}`,
    commit.status !== 'done' && `The turn ${commit.error ? `failed: ${commit.error}` : 'was interrupted.'}`,
    `Changed files: ${listFiles(commit.files)}`,
  ]
    .filter(Boolean)
    .join('\n')
}
