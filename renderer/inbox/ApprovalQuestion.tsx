import type { ReactNode } from 'react'
import { wishOf } from '../../shared/approval-words.ts'
import type { Approval } from '../../shared/sessions.ts'

const questions = new Map([
  ['shell', 'Run this command?'],
  ['write', 'Write this file?'],
  ['edit', 'Make this edit?'],
  ['apply_patch', 'Apply this patch?'],
  ['merge_branches', 'Merge these branches?'],
])

/** What is asked. The detail alone may be bare arguments, which name neither the tool nor the file. */
export function ApprovalQuestion({ approval, asker }: { approval: Approval; asker?: string }): ReactNode {
  const { tool, title, detail } = approval
  const wish = wishOf(approval)
  // Never cut short: it is the end of a host's name that says whose it is.
  if (wish) return <span className="approval-wish">{`${asker ?? 'The agent'} ${wish.wants}`}</span>
  return (
    <span className="inbox-text">
      {asker && `${asker}: `}
      {questions.get(tool) ?? `Allow ${tool}?`} {!detail.includes(title) && <span className="muted">{title}</span>}
    </span>
  )
}
