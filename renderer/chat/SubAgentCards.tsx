import { ArchiveRestore, Bot, Columns3, Ellipsis, FileDiff, GitMerge, MessageSquare, Square } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { Branch } from '../../shared/sessions.ts'
import { openBestOf, openMerge } from '../actions/merge.ts'
import { discardOrRestoreEntry, restoreBranch } from '../actions/branches.ts'
import { checkEntry } from '../actions/checks.ts'
import { CheckLink } from '../checks/marks.tsx'
import { SendButton } from '../checks/SendButton.tsx'
import { useBreakages } from '../checks/use-breakages.ts'
import { useChecks, useMark } from '../state/checks.ts'
import { openDiff } from '../dialogs/diff.ts'
import { branchColour, BranchStatus, isActive } from '../ui/branch-marks.tsx'
import { selectBranch, useSession } from '../state/session.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { formatUsage } from '../ui/format.ts'
import { Markdown } from '../ui/Markdown.tsx'
import { Notice } from '../ui/marks.tsx'
import { Menu, type MenuEntry } from '../ui/Menu.tsx'
import { plainOutput } from '../ui/plain-output.ts'
import { Spinner } from '../ui/states.tsx'
import { stopBranch } from '../actions/chat.ts'
import { FileChips } from './FileChips.tsx'

const longestSummary = 600

function Forecast({ branchId }: { branchId: string }): ReactNode {
  const { branches, clashes } = useSession()
  return clashes
    .filter((clash) => clash.branchId === branchId || clash.otherBranchId === branchId)
    .map((clash) => {
      const otherId = clash.branchId === branchId ? clash.otherBranchId : clash.branchId
      const paths = clash.paths.length > 3 ? [...clash.paths.slice(0, 3), '…'] : clash.paths
      return (
        <Notice key={otherId} tone="warning">
          Will conflict with {branches.find(({ id }) => id === otherId)?.label} in {paths.join(', ')}
        </Notice>
      )
    })
    .slice(0, 3)
}

function Checked({ branchId }: { branchId: string }): ReactNode {
  const breakages = useBreakages(branchId)
  const isTried = useChecks(({ trying }) => trying.includes(branchId))
  const mark = useMark(branchId)
  if (!mark) return null
  return (
    <>
      <div className="row">
        <CheckLink branchId={branchId} />
        <SendButton small branchId={branchId} />
        {isTried && mark.status === 'passed' && breakages.length === 0 && (
          <span className="row muted small">
            <Spinner /> Trying its merges…
          </span>
        )}
      </div>
      {breakages.slice(0, 3).map(({ id, text, show }) => (
        <Notice
          key={id}
          tone="danger"
          action={
            <Button small onClick={show}>
              Show why
            </Button>
          }
        >
          {text}
        </Notice>
      ))}
    </>
  )
}

const SubAgentCard = memo(function SubAgentCard({ branch }: { branch: Branch }): ReactNode {
  const { id, label, status, statusText, task, summary, files, usage, agent } = branch
  const model = agent && agent !== builtInAgent ? (branch.agentOptions?.[agent]?.model ?? agent) : branch.model
  const colour = useSession(({ branches }) => branchColour(branches, id))
  const active = isActive(branch)
  const settled = status === 'merged' || status === 'discarded'
  const merge = (): unknown => openMerge({ branches: [id] })
  const menu: MenuEntry[] = [
    { label: 'Open its chat', icon: MessageSquare, run: () => selectBranch(id) },
    { label: 'Review its changes', icon: FileDiff, run: () => openDiff({ type: 'branch', branchId: id }) },
    checkEntry({ branchId: id }, active),
    settled && { label: 'Merge…', icon: GitMerge, run: merge },
    status !== 'discarded' && discardOrRestoreEntry(branch),
  ]
  return (
    <article className="card sub-agent" aria-label={`Sub-agent ${label}`}>
      <div className="row card-head">
        <span className="row" style={{ color: colour, flex: 'none' }}>
          {status === 'running' ? <Spinner /> : <Bot />}
        </span>
        <button type="button" className="truncate card-link" title="Open its chat" onClick={() => selectBranch(id)}>
          {label}
        </button>
        <BranchStatus branch={branch} />
        <span className="grow truncate commit-usage">{[model, formatUsage(usage)].filter(Boolean).join(' · ')}</span>
        {active && (
          <Button small icon={Square} onClick={() => attempt(stopBranch(id))}>
            Stop
          </Button>
        )}
        {!active && !settled && (
          <Button small icon={GitMerge} onClick={merge}>
            Merge
          </Button>
        )}
        {status === 'discarded' && (
          <Button small icon={ArchiveRestore} onClick={() => attempt(restoreBranch(branch))}>
            Restore
          </Button>
        )}
        <Menu items={menu} align="end">
          <IconButton small icon={Ellipsis} label={`Actions for ${label}`} />
        </Menu>
      </div>
      {task && (
        <p className={`truncate muted ${task.startsWith('!') ? 'mono' : 'small'}`} title={task}>
          {task}
        </p>
      )}
      {statusText && <Notice tone={status === 'failed' ? 'danger' : 'neutral'}>{statusText}</Notice>}
      {summary &&
        !settled &&
        (task.startsWith('!') ? (
          <pre className="output" tabIndex={0}>
            {plainOutput(summary).slice(-longestSummary).trim()}
          </pre>
        ) : (
          <Markdown text={summary.length > longestSummary ? `${summary.slice(0, longestSummary)}…` : summary} />
        ))}
      <FileChips files={files} scope={{ type: 'branch', branchId: id }} />
      {!settled && !active && <Checked branchId={id} />}
      {!settled && <Forecast branchId={id} />}
    </article>
  )
})

export function SubAgentCards({ subAgents }: { subAgents: Branch[] }): ReactNode {
  const groupIds = [...new Set(subAgents.flatMap(({ groupId }) => groupId ?? []))]
  const ready = subAgents.filter(({ status, groupId }) => status === 'done' && !groupId).map(({ id }) => id)
  return (
    <div className="sub-agents">
      {subAgents.map((branch) => (
        <SubAgentCard key={branch.id} branch={branch} />
      ))}
      {(groupIds.length > 0 || ready.length > 1) && (
        <div className="row wrap">
          {groupIds.map((groupId) => (
            <Button key={groupId} small icon={Columns3} onClick={() => openBestOf(groupId)}>
              Compare attempts
            </Button>
          ))}
          {ready.length > 1 && (
            <Button small icon={GitMerge} onClick={() => openMerge({ branches: ready })}>
              {ready.length === 2 ? 'Merge both' : `Merge all ${ready.length}`}
            </Button>
          )}
        </div>
      )}
    </div>
  )
}
