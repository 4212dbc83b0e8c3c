import { Ellipsis } from 'lucide-react'
import { useEffect, useState, type ReactNode } from 'react'
import type { Commit } from '../../shared/sessions.ts'
import { CommitView } from '../chat/CommitView.tsx'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { BranchName } from '../merge/BranchName.tsx'
import { ChangedFiles } from '../review/ChangedFiles.tsx'
import { ModelInputView } from '../review/ModelInputView.tsx'
import { selectCommit, useSession } from '../state/session.ts'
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

function Facts({ commit }: { commit: Commit }): ReactNode {
  const usage = formatUsage(commit.usage)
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
    </dl>
  )
}

export function CommitDetails({ commitId }: { commitId: string }): ReactNode {
  const [tab, setTab] = useState<(typeof tabs)[number]['value']>('messages')
  const load = useLoad(commitId, () => api.commits.get({ id: commitId }), ['connected'])
  const branch = useSession(({ branches }) => branches.find(({ id }) => id === load.value?.branchId))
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
              {commit.reverted && <Badge>Reverted</Badge>}
              {branch && (
                <Menu align="end" items={commitMenu(commit, branch)}>
                  <IconButton small icon={Ellipsis} label="Commit actions" />
                </Menu>
              )}
            </div>
            <Facts commit={commit} />
            <Segmented label="Part of the commit" value={tab} options={tabs} onChange={setTab} />
          </div>
          <div className={tab === 'messages' ? 'side-body padded' : 'side-body'} tabIndex={0}>
            {tab === 'messages' && <CommitView commit={commit} />}
            {tab === 'files' && <ChangedFiles scope={{ type: 'commit', id: commit.id }} />}
            {tab === 'input' && <ModelInputView commitId={commit.id} />}
          </div>
        </div>
      )}
    </Loaded>
  )
}
