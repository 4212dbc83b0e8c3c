import { GitCommitHorizontal, Sparkles } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { ShipStatus } from '../../shared/contract/ship.ts'
import { api } from '../host/api.ts'
import { openDiff } from '../dialogs/diff.ts'
import { PagedList, PathName } from '../review/FileList.tsx'
import { Button } from '../ui/Button.tsx'
import { plural } from '../ui/format.ts'
import { Badge, ChangeMark } from '../ui/marks.tsx'
import { useKeptText } from '../ui/use-kept-text.ts'
import { useLoad } from '../ui/use-load.ts'
import type { CallOptions, Report, Steps } from './steps.ts'

export interface ShipProps {
  workspaceId: string
  status: ShipStatus
  steps: Steps
}

export function CommitForm({ workspaceId, status, steps }: ShipProps): ReactNode {
  const [leftOut, setLeftOut] = useState<ReadonlySet<string>>(new Set())
  const [typed, setMessage] = useKeptText(`commit message ${workspaceId}`)
  const mergeMessage = useLoad(`${workspaceId} ${status.merging}`, async () =>
    status.merging ? api.ship.suggestMessage({ workspaceId, files: [] }) : '',
  )
  const message = typed ?? mergeMessage.value ?? ''
  const paths = status.files.map(({ path }) => path)
  // Git commits a merge whole or not at all. The user's other work may still be left out.
  const required = new Set(status.merging ? status.staged : [])
  const conflicts = new Set(status.conflicts)
  const isChosen = (path: string): boolean => required.has(path) || !leftOut.has(path)
  const files = paths.filter(isChosen)
  const listed = status.files.toSorted((a, b) => Number(conflicts.has(b.path)) - Number(conflicts.has(a.path)))
  const blocked = steps.running !== null || (files.length === 0 && !status.merging)
  const ready = !blocked && message.trim() !== ''

  async function suggest(options: CallOptions): Promise<null> {
    setMessage(await api.ship.suggestMessage({ workspaceId, files }, options))
    return null
  }

  async function commit(options: CallOptions): Promise<Report> {
    const report = await api.ship.commit({ workspaceId, files, message }, options)
    setMessage(null)
    return report
  }

  if (paths.length === 0 && !status.merging) return <p className="ship-clean muted">Everything is committed.</p>
  return (
    <>
      <div className="ship-files">
        <label className="list-row">
          <input
            type="checkbox"
            checked={files.length === paths.length}
            disabled={required.size === paths.length}
            onChange={(event) => setLeftOut(new Set(event.target.checked ? [] : paths))}
          />
          <span className="muted small">
            {files.length} of {plural(paths.length, 'changed file')}
          </span>
        </label>
        <PagedList items={listed}>
          {({ path, change }) => (
            <li key={path} className="list-row">
              <input
                type="checkbox"
                aria-label={`Commit ${path}`}
                checked={isChosen(path)}
                disabled={required.has(path)}
                onChange={() => setLeftOut(leftOut.symmetricDifference(new Set([path])))}
              />
              <button
                type="button"
                className="row grow"
                onClick={() => openDiff({ type: 'uncommitted', workspaceId }, path)}
              >
                <PathName path={path} />
                {conflicts.has(path) && <Badge tone="warning">Conflict</Badge>}
                <ChangeMark change={change} />
              </button>
            </li>
          )}
        </PagedList>
      </div>
      <textarea
        className="input"
        rows={3}
        autoFocus
        aria-label="Commit message"
        placeholder="Commit message"
        value={message}
        onChange={(event) => setMessage(event.target.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => {
          if (key === 'Enter' && (ctrlKey || metaKey) && ready) steps.run('commit', commit)
        }}
      />
      <div className="row">
        <Button
          icon={Sparkles}
          busy={steps.running === 'suggest'}
          disabled={blocked}
          onClick={() => steps.run('suggest', suggest)}
        >
          Suggest a message
        </Button>
        <span className="grow" />
        <Button
          variant="primary"
          icon={GitCommitHorizontal}
          busy={steps.running === 'commit'}
          disabled={!ready}
          onClick={() => steps.run('commit', commit)}
        >
          Commit {status.merging ? 'the merge' : plural(files.length, 'file')}
        </Button>
      </div>
    </>
  )
}
