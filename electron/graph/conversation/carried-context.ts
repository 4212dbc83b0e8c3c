import type { BranchRecord } from '../../db/branches.ts'
import type { CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { listFiles } from '../file-lists.ts'
import { conversationOf } from '../lines.ts'
import { View } from '../marks.ts'

/** What a branch has done that `known` lacks, as prose: its requests, final replies and changed files. */
export function narrate(db: Db, branch: BranchRecord, known: ReadonlySet<string>): string {
  const view = new View(db, branch.headId)
  const news = conversationOf(db, branch)
    .filter(({ id }) => !known.has(id) && !view.isReverted(id))
    .toArray()
  // A turn that the branch both made and reverted is no news. Its revert of one that is known is.
  const isNews = (commit: CommitRecord): boolean =>
    commit.kind === 'turn' ||
    commit.kind === 'merge' ||
    Object.keys(commit.marks).some((id) => known.has(id)) ||
    (commit.kind === 'revert' && Object.keys(commit.marks).length === 0)
  return news.filter(isNews).toReversed().map(retell).filter(Boolean).join('\n\n')
}

const longestCommandOutput = 2000

function retell(commit: CommitRecord): string {
  if (commit.kind !== 'turn') return commit.narration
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
