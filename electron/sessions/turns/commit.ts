import type { Uncovered } from '../../../shared/files.ts'
import type { Part, Usage } from '../../../shared/messages.ts'
import { addUsage } from '../../../shared/usage.ts'
import type { Branch } from '../../../shared/sessions.ts'
import { branches } from '../../db/branches.ts'
import { commits, type CommitRecord } from '../../db/commits.ts'
import { partsOf, savePart } from '../../db/messages.ts'
import { indexText } from '../../db/search.ts'
import { saveVersion } from '../../db/versions.ts'
import { manifestOf, netChanges, toFileChanges } from '../../operations/manifests.ts'
import { present } from '../../operations/proposal.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import type { SessionsContext } from '../context.ts'
import { withResult } from '../conversation/model-input.ts'
import { announceBranch, announceCommit } from '../views.ts'

export function addUsageTo(ctx: SessionsContext, commitId: string, usage: Usage, context: Branch['context']): void {
  const { branchId, ...commit } = commits.get(ctx.db, commitId)
  ctx.db.transaction(() => {
    commits.update(ctx.db, commitId, {
      usage: addUsage(commit.usage, usage),
      reportedTokens: context?.tokens ?? commit.reportedTokens,
    })
    const branch = branches.get(ctx.db, branchId)
    branches.update(ctx.db, branchId, { usage: addUsage(branch.usage, usage), context: context ?? branch.context })
  })
  announceBranch(ctx, branchId)
}

export interface Ending {
  readonly status: 'done' | 'failed' | 'interrupted'
  readonly error: string | null
  /** Null when it could not be taken, which `error` then says. */
  readonly snapshot: SnapshotId | null
  readonly uncovered: Uncovered[]
}

export function closeTurn(ctx: SessionsContext, commitId: string, { snapshot, ...ending }: Ending): CommitRecord {
  const { db } = ctx
  const parts = (ctx.live.parts.get(commitId) ?? partsOf(db, commitId)).map(withResult)
  ctx.live.parts.delete(commitId)
  const closed = db.transaction(() => {
    for (const [index, part] of parts.entries()) savePart(db, commitId, index, part)
    const files = toFileChanges(netChanges(manifestOf(db, commitId)))
    const commit = commits.update(db, commitId, { ...ending, files, text: finalText(commits.get(db, commitId), parts) })
    const said = parts.flatMap((part) => (part.type === 'text' ? part.text : part.type === 'tool' ? part.title : []))
    indexText(db, commitId, [commit.prompt, ...said, commit.text])
    const { versionId } = branches.get(db, commit.branchId)
    if (snapshot) saveVersion(db, commit.sessionId, { id: commitId, snapshot, parents: present(versionId) })
    branches.update(db, commit.branchId, {
      versionId: snapshot ? commitId : versionId,
      summary: commit.error ?? commit.text,
    })
    return commit
  })
  announceCommit(ctx, commitId)
  return closed
}

function finalText(commit: CommitRecord, parts: readonly Part[]): string {
  if (commit.agent === 'command') return parts.map((part) => (part.type === 'tool' ? part.output : '')).join('')
  const texts = parts.filter((part) => part.type === 'text').filter((part) => part.text.trim())
  const afterLastCall = parts.slice(parts.findLastIndex((part) => part.type === 'tool') + 1)
  const closing = texts.filter((part) => afterLastCall.includes(part))
  return (closing.length > 0 ? closing : texts.slice(-1)).map((part) => part.text).join('\n\n')
}
