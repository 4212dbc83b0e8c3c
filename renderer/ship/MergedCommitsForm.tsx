import { GitCommitHorizontal } from 'lucide-react'
import type { ReactNode } from 'react'
import type { MergedCommits } from '../../shared/contract/ship.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { plural } from '../ui/format.ts'
import { useKeptText } from '../ui/use-kept-text.ts'
import type { CallOptions, Report, ShipProps } from './steps.ts'

export function MergedCommitsForm({ workspaceId, status, steps, plan, commits }: ShipProps & MergedCommits): ReactNode {
  const [kept, keep] = useKeptText(`merged commit messages ${workspaceId}`)
  const edited = JSON.parse(kept ?? '{}') as Record<string, string>
  const messages = commits.map(({ id, message }) => edited[id] ?? message)
  const ready = !steps.busy && messages.every((message) => message.trim() !== '')

  async function commit(options: CallOptions): Promise<Report> {
    const report = await api.ship.commitMerged({ workspaceId, shown: status.shown, plan, messages }, options)
    keep(null)
    return report
  }

  return (
    <>
      <ol className="ship-merged" aria-label="Commits to make">
        {commits.map(({ id, label, isGroundwork, files }, index) => {
          const title = isGroundwork ? `Earlier work that ${label} builds on` : label
          const paths = files.map(({ path }) => path)
          return (
            <li key={id}>
              <div className="row">
                <strong className="truncate">{title}</strong>
                <span className="grow truncate muted small" title={paths.join('\n')}>
                  {plural(paths.length, 'file')}: {paths.join(', ')}
                </span>
              </div>
              <textarea
                className="input"
                aria-label={`Commit message: ${title}`}
                placeholder="Commit message"
                value={messages[index]}
                onChange={(event) => keep(JSON.stringify({ ...edited, [id]: event.target.value }))}
                onKeyDown={({ key, ctrlKey, metaKey }) => {
                  if (key === 'Enter' && (ctrlKey || metaKey) && ready) steps.run('commit', commit)
                }}
              />
            </li>
          )
        })}
      </ol>
      <div className="row">
        <span className="grow muted small">Anything else stays uncommitted, for you to commit next.</span>
        <Button
          variant="primary"
          icon={GitCommitHorizontal}
          busy={steps.running === 'commit'}
          disabled={!ready}
          onClick={() => steps.run('commit', commit)}
        >
          Make {plural(commits.length, 'commit')}
        </Button>
      </div>
    </>
  )
}
