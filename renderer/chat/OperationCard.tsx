import { FoldVertical, GitBranch, GitCommitVertical, GitMerge, Rewind, Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Commit } from '../../shared/sessions.ts'
import { Markdown } from '../ui/Markdown.tsx'
import { Spinner } from '../ui/states.tsx'
import { Step } from './Step.tsx'

const icons = {
  root: GitCommitVertical,
  turn: GitCommitVertical,
  revert: Undo2,
  rewind: Rewind,
  merge: GitMerge,
  compaction: FoldVertical,
}

function Body({ commit: { kind, text, merged } }: { commit: Commit }): ReactNode {
  if (kind === 'compaction' && text) {
    return (
      <Step icon={<FoldVertical />} label="The summary that the model gets in place of what is above">
        <Markdown text={text} />
      </Step>
    )
  }
  if (kind !== 'merge') return null
  return (
    <>
      {text && <Markdown text={text} />}
      {merged
        .filter(({ context }) => context)
        .map(({ branchId, label, context }) => (
          <Step key={branchId} icon={<GitBranch />} label={`Context from ${label}`}>
            <pre className="output" tabIndex={0}>
              {context}
            </pre>
          </Step>
        ))}
    </>
  )
}

/** A commit that is not a turn: a merge, a revert, a rewind or a compaction. */
export function OperationCard({
  commit,
  reverted,
  actions,
  children,
}: {
  commit: Commit
  reverted: boolean
  actions: ReactNode
  children: ReactNode
}): ReactNode {
  const { kind, title, status, text } = commit
  const Icon = icons[kind]
  return (
    <div className={`card operation ${kind} ${reverted ? 'reverted' : ''}`}>
      <div className="row card-head">
        {status === 'running' ? <Spinner /> : <Icon />}
        <span className="truncate" title={kind === 'revert' || kind === 'rewind' ? text : title}>
          {title}
        </span>
        {actions}
      </div>
      <Body commit={commit} />
      {children}
    </div>
  )
}
