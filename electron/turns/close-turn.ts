import type { Uncovered } from '../../shared/files.ts'
import type { Part, Usage } from '../../shared/messages.ts'
import { addUsage } from '../../shared/usage.ts'
import { branches, type BranchRecord } from '../db/branches.ts'
import { commits, type CommitOf } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { manifestOf } from '../db/manifests.ts'
import { partsOf, savePart, streamingParts } from '../db/messages.ts'
import { indexText } from '../db/search.ts'
import { saveVersion, type Version } from '../db/versions.ts'
import { withResult } from '../graph/conversation/model-input.ts'
import { netChanges, toFileChanges } from '../graph/manifests.ts'
import { present } from '../system/present.ts'

export function addUsageTo(db: Db, commitId: string, usage: Usage, context: BranchRecord['context']): void {
  const commit = commits.get(db, commitId)
  db.transaction(() => {
    const reported = context && commit.kind === 'turn' && { reportedTokens: context.tokens }
    commits.update(db, commitId, { usage: addUsage(commit.usage, usage), ...reported }, { quiet: true })
    const branch = branches.get(db, commit.branchId)
    branches.update(db, branch.id, { usage: addUsage(branch.usage, usage), context: context ?? branch.context })
  })
}

/** The workspace as a turn left it. */
export type TurnFiles = Pick<Version, 'snapshot' | 'head'>

export interface Ending {
  readonly status: 'done' | 'failed' | 'interrupted'
  readonly error: string | null
  /** Null when they could not be read, which `error` then says. */
  readonly files: TurnFiles | null
  readonly uncovered: Uncovered[]
}

export function closeTurn(db: Db, opened: CommitOf<'turn'>, { files, ...ending }: Ending): CommitOf<'turn'> {
  const { id, sessionId, branchId } = opened
  const parts = partsOf(db, id).map(withResult)
  streamingParts.delete(id)
  return db.transaction(() => {
    for (const [index, part] of parts.entries()) savePart(db, id, index, part)
    const text = finalText(opened, parts)
    const closed = commits.update(db, id, { ...ending, text, files: toFileChanges(netChanges(manifestOf(db, id))) })
    const said = parts.flatMap((part) => (part.type === 'text' ? part.text : part.type === 'tool' ? part.title : []))
    indexText(db, id, [opened.prompt, ...said, text])
    const { versionId } = branches.get(db, branchId)
    if (files) saveVersion(db, sessionId, { ...files, id, parents: present(versionId) })
    branches.update(db, branchId, { versionId: files ? id : versionId, summary: ending.error ?? text })
    return { ...opened, ...closed, kind: 'turn' }
  })
}

function finalText(commit: CommitOf<'turn'>, parts: readonly Part[]): string {
  if (commit.agent === 'command') return parts.map((part) => (part.type === 'tool' ? part.output : '')).join('')
  const texts = parts.filter((part) => part.type === 'text').filter((part) => part.text.trim())
  const afterLastCall = parts.slice(parts.findLastIndex((part) => part.type === 'tool') + 1)
  const closing = texts.filter((part) => afterLastCall.includes(part))
  return (closing.length > 0 ? closing : texts.slice(-1)).map((part) => part.text).join('\n\n')
}
