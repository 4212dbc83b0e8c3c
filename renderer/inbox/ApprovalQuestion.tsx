import { ListChecks, MessageCircleQuestion, ShieldQuestion, type LucideProps } from 'lucide-react'
import type { ReactNode } from 'react'
import { wishOf } from '../../shared/approval-words.ts'
import type { Approval } from '../../shared/sessions.ts'

const questions = new Map([
  ['shell', 'Run this command?'],
  ['check', 'Run this check?'],
  ['bisect', 'Run this check on earlier files?'],
  ['write', 'Write this file?'],
  ['edit', 'Make this edit?'],
  ['apply_patch', 'Apply this patch?'],
  ['merge_branches', 'Merge these branches?'],
  ['sub_agent', 'Discard this sub-agent?'],
  ['propose_plan', 'Accept this plan?'],
])

export function ApprovalIcon({ approval: { kind }, ...props }: { approval: Approval } & LucideProps): ReactNode {
  if (kind === 'question') return <MessageCircleQuestion {...props} />
  return kind === 'plan' ? <ListChecks {...props} /> : <ShieldQuestion {...props} />
}

/** What is asked. The detail alone may be bare arguments, which name neither the tool nor the file. */
export function ApprovalQuestion({ approval, asker }: { approval: Approval; asker?: string }): ReactNode {
  const { kind, tool, title, detail } = approval
  if (kind === 'question') return <span className="inbox-text">{asker ?? 'The agent'} has a question</span>
  const wish = wishOf(approval)
  // Never cut short: it is the end of a host's name that says whose it is.
  if (wish) return <span className="approval-wish">{`${asker ?? 'The agent'} ${wish.wants}`}</span>
  return (
    <span className="inbox-text">
      {asker && `${asker}: `}
      {questions.get(tool) ?? `Allow ${tool}?`}{' '}
      {kind !== 'plan' && tool !== 'sub_agent' && title !== tool && !detail.includes(title) && (
        <span className="muted">{title}</span>
      )}
    </span>
  )
}
