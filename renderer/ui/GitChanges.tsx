import { GitCommitHorizontal } from 'lucide-react'
import type { ReactNode } from 'react'

/** What a turn or an operation does to git's own state. */
export function GitChanges({ lines }: { lines: readonly string[] }): ReactNode {
  if (lines.length === 0) return null
  return (
    <ul className="git-changes muted" aria-label="Changes in git">
      {lines.map((line, index) => (
        <li key={index} className="row" title={line}>
          <GitCommitHorizontal />
          <span className="truncate">{line}</span>
        </li>
      ))}
    </ul>
  )
}
