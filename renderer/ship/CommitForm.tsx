import { GitCommitHorizontal, Sparkles } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { ShipChoice } from '../../shared/contract/ship.ts'
import { api } from '../host/api.ts'
import { openDiff } from '../dialogs/diff.ts'
import { PagedList, PathName } from '../review/FileList.tsx'
import { Button } from '../ui/Button.tsx'
import { plural } from '../ui/format.ts'
import { Badge, ChangeMark } from '../ui/marks.tsx'
import { useKeptText } from '../ui/use-kept-text.ts'
import { useLoad } from '../ui/use-load.ts'
import { ConflictChoice } from './ConflictChoice.tsx'
import type { CallOptions, Report, ShipProps } from './steps.ts'

export function CommitForm({ workspaceId, status, steps }: ShipProps): ReactNode {
  const [kept, keep] = useKeptText(`left-out files ${workspaceId}`)
  const [chosenSides, setChosenSides] = useState<ReadonlyMap<string, ShipChoice>>(new Map())
  const [typed, setMessage] = useKeptText(`commit message ${workspaceId}`)
  const mergeMessage = useLoad(`${workspaceId} ${status.merging}`, async () =>
    status.merging ? api.ship.suggestMessage({ workspaceId, files: [] }) : '',
  )
  const message = typed ?? mergeMessage.value ?? ''
  const paths = status.files.map(({ path }) => path)
  const leftOut = new Set(kept?.split('\0')).intersection(new Set(paths))
  const setLeftOut = (files: ReadonlySet<string>): void => keep([...files].join('\0') || null)
  // Git commits a merge whole or not at all. The user's other work may still be left out.
  const required = new Set(status.merging ? status.staged : [])
  const conflicts = new Map(status.conflicts.map((conflict) => [conflict.path, conflict]))
  const isChosen = (path: string): boolean => required.has(path) || !leftOut.has(path)
  const files = paths.filter(isChosen)
  const listed = status.files.toSorted((a, b) => Number(conflicts.has(b.path)) - Number(conflicts.has(a.path)))
  const waiting = [...conflicts.keys()].filter(isChosen)
  const choices = [...chosenSides]
    .filter(([path]) => waiting.includes(path))
    .map(([path, choice]) => ({ path, choice }))
  const undecided = waiting.length - choices.length
  const blocked = steps.busy || (files.length === 0 && !status.merging)
  const ready = !blocked && undecided === 0 && message.trim() !== ''

  async function suggest(options: CallOptions): Promise<null> {
    setMessage(await api.ship.suggestMessage({ workspaceId, files }, options))
    return null
  }

  async function commit(options: CallOptions): Promise<Report> {
    const report = await api.ship.commit({ workspaceId, shown: status.shown, files, message, choices }, options)
    setLeftOut(leftOut)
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
            <li key={path}>
              <div className="list-row">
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
              </div>
              {conflicts.has(path) && isChosen(path) && (
                <ConflictChoice
                  conflict={conflicts.get(path)!}
                  status={status}
                  choice={chosenSides.get(path)}
                  onChoose={(choice) => setChosenSides(new Map(chosenSides).set(path, choice))}
                />
              )}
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
        <span className="grow muted small">{undecided > 0 && `${plural(undecided, 'conflict')} to decide`}</span>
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
