import type { ReactNode } from 'react'
import type { Approval } from '../../shared/sessions.ts'

const questions = new Map([
  ['shell', 'Run this command?'],
  ['write', 'Write this file?'],
  ['edit', 'Make this edit?'],
  ['apply_patch', 'Apply this patch?'],
  ['merge_branches', 'Merge these branches?'],
])

/** What is asked. The detail alone may be bare arguments, which name neither the tool nor the file. */
export function ApprovalQuestion({ approval: { tool, title, detail } }: { approval: Approval }): ReactNode {
  return (
    <>
      {questions.get(tool) ?? `Allow ${tool}?`} {!detail.includes(title) && <span className="muted">{title}</span>}
    </>
  )
}
