import type { Uncovered } from '../../shared/files.ts'
import type { Part, Usage } from '../../shared/messages.ts'
import { addUsage } from '../../shared/usage.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { CommitOf } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import { withResult } from '../graph/conversation/model-input.ts'
import { netChanges, toFileChanges } from '../graph/manifests.ts'
import { present } from '../system/present.ts'

export function addUsageTo(db: Db, commitId: string, usage: Usage, context: BranchRecord['context']): void {
  const commit = db.commits.get(commitId)
  db.transaction(() => {
    const reported = context && commit.kind === 'turn' && { reportedTokens: context.tokens }
    db.commits.update(commitId, { usage: addUsage(commit.usage, usage), ...reported }, { quiet: true })
    const branch = db.branches.get(commit.branchId)
    db.branches.update(branch.id, { usage: addUsage(branch.usage, usage), context: context ?? branch.context })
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
  const streamed = db.messages.partsOf(id)
  const parts = streamed.map(withResult)
  db.messages.streaming.delete(id)
  return db.transaction(() => {
    for (const [index, part] of parts.entries())
      db.messages.savePart(id, index, part, { streamed: part === streamed[index] })
    const text = finalText(opened, parts)
    const closed = db.commits.update(id, { ...ending, text, files: toFileChanges(netChanges(db.manifests.of(id))) })
    const said = parts.flatMap((part) => (part.type === 'text' ? part.text : part.type === 'tool' ? part.title : []))
    db.search.index(id, [opened.prompt, ...said, text])
    const { versionId } = db.branches.get(branchId)
    if (files) db.versions.save(sessionId, { ...files, id, parents: present(versionId) })
    db.branches.update(branchId, { versionId: files ? id : versionId, summary: ending.error ?? text })
    return { ...opened, ...closed, kind: 'turn' }
  })
}

function finalText(commit: CommitOf<'turn'>, parts: readonly Part[]): string {
  if (commit.agent === 'command') return parts.map((part) => (part.type === 'tool' ? part.output : '')).join('')
  const texts = parts.filter((part) => part.type === 'text').filter((part) => part.text.trim())
  const afterLastCall = parts.slice(parts.findLastIndex(({ type }) => type === 'tool' || type === 'news') + 1)
  const closing = texts.filter((part) => afterLastCall.includes(part))
  return (closing.length > 0 ? closing : texts.slice(-1)).map((part) => part.text).join('\n\n')
}
