import type { ReactNode } from 'react'
import { wishOf } from '../../shared/approval-words.ts'
import type { Approval } from '../../shared/sessions.ts'
import { Markdown } from '../ui/Markdown.tsx'
import { Remedy } from '../ui/Remedy.tsx'
import { ApprovalButtons } from './ApprovalButtons.tsx'
import './inbox.css'
import { QuestionBody } from './QuestionBody.tsx'

/** All that the user needs to answer, and the answers. */
export function ApprovalBody({ approval, planOnShow }: { approval: Approval; planOnShow?: boolean }): ReactNode {
  const { id, detail, outside, noSandbox } = approval
  if (approval.kind === 'question') return <QuestionBody key={id} approval={approval} />
  if (approval.kind === 'plan') {
    return (
      <>
        {!planOnShow && (
          <div className="asked" tabIndex={0}>
            <Markdown text={detail} streaming={false} />
          </div>
        )}
        <ApprovalButtons key={id} approval={approval} />
      </>
    )
  }
  const wish = wishOf(approval)
  const call = wish?.call ?? detail
  return (
    <>
      {call && (
        <pre className="output" tabIndex={0}>
          {call}
        </pre>
      )}
      {outside && (
        <p className="approval-reason small" tabIndex={0}>
          <span className="muted">Its reason:</span> {outside}
        </p>
      )}
      {wish && <p className="muted small">{wish.consequence}</p>}
      {noSandbox && (
        <p className="muted small">
          It asks because no sandbox can start, and will run unconfined. <Remedy noSandbox={noSandbox} />
        </p>
      )}
      <ApprovalButtons key={id} approval={approval} />
    </>
  )
}
