import { CircleAlert, Info } from 'lucide-react'
import type { ReactNode } from 'react'
import type { FileChange } from '../../shared/files.ts'

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger'

interface MarkProps {
  tone?: Tone
  children: ReactNode
}

export function Badge({ tone = 'neutral', title, children }: MarkProps & { title?: string }): ReactNode {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  )
}

export function Notice({ tone = 'neutral', action, children }: MarkProps & { action?: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`}>
      {tone === 'warning' || tone === 'danger' ? <CircleAlert /> : <Info />}
      <div className="grow">{children}</div>
      {action}
    </div>
  )
}

const letters = { added: 'A', modified: 'M', deleted: 'D', renamed: 'R' }

export function ChangeMark({ change }: { change: FileChange['change'] | 'renamed' }): ReactNode {
  return (
    <span className={`change-mark ${change}`} role="img" aria-label={change} title={change}>
      {letters[change]}
    </span>
  )
}
