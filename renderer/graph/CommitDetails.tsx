import { Ellipsis } from 'lucide-react'
import { useEffect, useState, type ReactNode } from 'react'
import type { Commit } from '../../shared/sessions.ts'
import { CommitView } from '../chat/CommitView.tsx'
import { CheckLink } from '../checks/marks.tsx'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { BranchName } from '../merge/BranchName.tsx'
import { ChangedFiles } from '../review/ChangedFiles.tsx'
import { ModelInputView } from '../review/ModelInputView.tsx'
import { useChecks } from '../state/checks.ts'
import { useHolders, type Holders } from '../state/holders.ts'
import { useNodes } from '../state/nodes.ts'
import { selectCommit } from '../state/session.ts'
import { IconButton } from '../ui/Button.tsx'
import { formatUsage } from '../ui/format.ts'
import { Badge } from '../ui/marks.tsx'
import { Menu } from '../ui/Menu.tsx'
import { Segmented } from '../ui/Segmented.tsx'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { commitMenu } from './menus.ts'
import { kindNames, Shape } from './Shape.tsx'
import '../review/panels.css'

const tabs = [
  { value: 'messages', label: 'Messages' },
  { value: 'files', label: 'Files' },
  { value: 'input', label: 'Model input' },
] as const

const shortId = (id: string): string => id.slice(0, 8)

function Facts({ commit, branchId }: { commit: Commit; branchId: string }): ReactNode {
  const usage = formatUsage(commit.usage)
  const isCheckable =
    useChecks(({ command }) => command !== '') && commit.status !== 'running' && !commit.expired && !commit.imported
  return (
    <dl className="facts">
      <dt>Branch</dt>
      <dd>
        <BranchName branchId={commit.branchId} />
      </dd>
      <dt>{kindNames[commit.kind]}</dt>
      <dd className="row">
        <code>{shortId(commit.id)}</code>
        <span className="muted truncate">
          {new Date(commit.createdAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}
        </span>
      </dd>
      {commit.parentIds.length > 0 && (
        <>
          <dt>{commit.parentIds.length > 1 ? 'Parents' : 'Parent'}</dt>
          <dd className="row wrap">
            {commit.parentIds.map((id) => (
              <button key={id} type="button" className="commit-link mono" onClick={() => selectCommit(id)}>
                {shortId(id)}
              </button>
            ))}
          </dd>
        </>
      )}
      {commit.model && (
        <>
          <dt>Model</dt>
          <dd className="truncate">{[commit.model, usage].filter(Boolean).join(' · ')}</dd>
        </>
      )}
      {isCheckable && (
        <>
          <dt className="check-term">Check</dt>
          <dd>
            <CheckLink branchId={branchId} commitId={commit.id} />
          </dd>
        </>
      )}
    </dl>
  )
}

interface DetailsProps {
  commitId: string
  holdersOf: (commit: Commit) => Holders | undefined
}

function Details({ commitId, holdersOf }: DetailsProps): ReactNode {
  const [tab, setTab] = useState<(typeof tabs)[number]['value']>('messages')
  const load = useLoad(commitId, () => api.commits.get({ id: commitId }), ['connected'])
  const holders = load.value && holdersOf(load.value)
  const reverted = holders?.files.revertedIds.includes(commitId) ?? false
  const { reload } = load
  useEffect(
    () =>
      onEvent(({ type, properties }) => {
        if (type === 'commit.changed' && properties.commit.id === commitId) reload()
        if (type === 'part.changed' && properties.commitId === commitId) reload()
      }),
    [commitId, reload],
  )

  return (
    <Loaded load={load}>
      {(commit) => (
        <div className="side-panel">
          <div className="side-header stack">
            <div className="row">
              <Shape kind={commit.kind} />
              <h2 className="grow truncate" title={commit.title}>
                {commit.title}
              </h2>
              {reverted && <Badge>Reverted</Badge>}
              {holders && (
                <Menu align="end" items={commitMenu(commit, holders)}>
                  <IconButton small icon={Ellipsis} label="Commit actions" />
                </Menu>
              )}
            </div>
            <Facts commit={commit} branchId={holders?.files.id ?? commit.branchId} />
            <Segmented label="Part of the commit" value={tab} options={tabs} onChange={setTab} />
          </div>
          <div className={tab === 'messages' ? 'side-body padded' : 'side-body'} tabIndex={0}>
            {tab === 'messages' && <CommitView commit={commit} reverted={reverted} />}
            {tab === 'files' && <ChangedFiles scope={{ type: 'commit', id: commit.id }} />}
            {tab === 'input' && <ModelInputView commitId={commit.id} />}
          </div>
        </div>
      )}
    </Loaded>
  )
}

export function CommitDetails({ commitId }: { commitId: string }): ReactNode {
  return <Details key={commitId} commitId={commitId} holdersOf={useHolders(useNodes().nodes)} />
}
