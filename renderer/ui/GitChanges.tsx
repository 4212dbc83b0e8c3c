import { CircleSlash, GitCommitHorizontal } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Uncovered } from '../../shared/files.ts'

export function isOfGit({ path }: Uncovered): boolean {
  return /^git(: |$)/.test(path)
}

/** What a turn or an operation does to git's own state, and what of that is among the `skipped`. */
export function GitChanges({ lines, skipped }: { lines: readonly string[]; skipped: readonly Uncovered[] }): ReactNode {
  const stays = skipped.filter(isOfGit)
  if (lines.length + stays.length === 0) return null
  return (
    <ul className="git-changes muted" aria-label="Changes in git">
      {lines.map((line, index) => (
        <li key={index} className="row" title={line}>
          <GitCommitHorizontal />
          <span className="truncate">{line}</span>
        </li>
      ))}
      {stays.map(({ path, reason }) => (
        <li key={path} className="row">
          <CircleSlash color="var(--warning)" />
          <span>
            {path.replace(/^git: /, '')}: {reason}
          </span>
        </li>
      ))}
    </ul>
  )
}
