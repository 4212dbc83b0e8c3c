import { Check, CircleAlert, FlaskConical, GitBranch, TriangleAlert } from 'lucide-react'
import { memo, type MouseEvent, type ReactNode } from 'react'
import type { Branch, Node } from '../../shared/sessions.ts'
import { CheckIcon, checkWords } from '../checks/marks.tsx'
import { useBreakages } from '../checks/use-breakages.ts'
import { useMark } from '../state/checks.ts'
import { openDiff } from '../dialogs/diff.ts'
import { BranchStatus, branchStatuses } from '../ui/branch-marks.tsx'
import type { Holders } from '../state/holders.ts'
import { selectBranch, selectCommit, useSession } from '../state/session.ts'
import { plural } from '../ui/format.ts'
import { ContextMenu } from '../ui/Menu.tsx'
import { Spinner } from '../ui/states.tsx'
import { beginDrag } from './drag.ts'
import { branchMenu, commitMenu } from './menus.ts'
import { clearSelection, togglePicked, useSelection } from '../state/graph-selection.ts'
import { kindNames, Shape } from './Shape.tsx'

interface CardProps {
  branch: Branch
  tabbable: boolean
}

function picks(click: MouseEvent): boolean {
  return click.shiftKey || click.metaKey || click.ctrlKey
}

const startTime = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
})

function factsOf(node: Node, holder: Branch): string {
  if (node.kind === 'root') return startTime.format(node.createdAt)
  if (node.imported) return 'No backups'
  const kind = node.agent === 'command' ? 'Command' : kindNames[node.kind]
  if (holder.revertedIds.includes(node.id))
    return holder.id === node.branchId ? 'Reverted' : `Reverted on ${holder.label}`
  const state = node.status === 'done' ? kind : branchStatuses[node.status].label
  return node.fileCount > 0 ? `${state} · ${plural(node.fileCount, 'file')}` : state
}

export const CommitCard = memo(function CommitCard(props: CardProps & Holders & { node: Node }): ReactNode {
  const { node, branch, tabbable, ...holders } = props
  const facts = factsOf(node, holders.files)
  const selected = useSession((state) => state.selectedCommitId === node.id)
  const check = useMark(node.id)?.status

  function choose(click: MouseEvent): void {
    const { compareFrom } = useSelection.getState()
    if (picks(click)) return togglePicked(branch.id)
    if (compareFrom === null) return selectCommit(node.id)
    clearSelection()
    openDiff({ type: 'compare', fromId: compareFrom, toId: node.id })
  }

  return (
    <ContextMenu items={commitMenu(node, holders)}>
      <button
        type="button"
        className="graph-commit"
        tabIndex={tabbable ? 0 : -1}
        aria-label={`${node.title}, ${facts}, on ${branch.label}${check ? `. ${checkWords(check)}` : ''}`}
        aria-current={selected}
        data-cell={node.id}
        data-kind={node.kind}
        data-status={holders.files.revertedIds.includes(node.id) ? 'reverted' : node.status}
        onPointerDown={(press) => beginDrag(press, branch.id)}
        onClick={choose}
      >
        {node.status === 'running' ? <Spinner /> : <Shape kind={node.kind} />}
        <span className="graph-title">{node.title}</span>{' '}
        <span className="graph-facts">
          <span className="truncate">{facts}</span>
          {check && <CheckIcon status={check} />}
        </span>
      </button>
    </ContextMenu>
  )
})

/** The branches that a trial merge with this one conflicts with, and where. */
function ClashNote({ branchId }: { branchId: string }): ReactNode {
  const branches = useSession((state) => state.branches)
  const clashes = useSession((state) => state.clashes).flatMap(({ branchId: one, otherBranchId: other, paths }) => {
    if (one !== branchId && other !== branchId) return []
    return { label: branches.find(({ id }) => id === (one === branchId ? other : one))?.label, paths }
  })
  if (clashes.length === 0) return null
  const lines = clashes.map(({ label, paths }) => `Conflicts with ${label} in ${paths.join(', ')}`)
  const names = new Set(clashes.flatMap(({ paths }) => paths.map((path) => path.split('/').at(-1))))
  return (
    <span className="graph-note" role="note" title={lines.join('\n')} aria-label={lines.join('. ')}>
      <TriangleAlert />
      <span className="truncate">
        {clashes.map(({ label }) => label).join(', ')}: {[...names].join(', ')}
      </span>
    </span>
  )
}

function BreakageNote({ branchId }: { branchId: string }): ReactNode {
  const breakages = useBreakages(branchId)
  const lines = breakages.map(({ text }) => text)
  if (lines.length === 0) return null
  return (
    <span className="graph-note danger" role="note" title={lines.join('\n')} aria-label={lines.join('. ')}>
      <FlaskConical />
      <span className="truncate">Fails with {[...new Set(breakages.flatMap(({ others }) => others))].join(', ')}</span>
    </span>
  )
}

export const TipCard = memo(function TipCard({ branch, tabbable }: CardProps): ReactNode {
  const current = useSession((state) => state.branchId === branch.id)
  const picked = useSelection((state) => state.picked.includes(branch.id))
  const hasFailed = useMark(branch.id)?.status === 'failed'
  return (
    <>
      <ContextMenu items={branchMenu(branch, hasFailed)}>
        <button
          type="button"
          className="graph-tip"
          tabIndex={tabbable ? 0 : -1}
          title={[branch.label, branch.statusText ?? branch.name].join('\n')}
          aria-label={`Branch ${branch.label}, ${branchStatuses[branch.status].label}`}
          aria-current={current}
          aria-pressed={picked}
          data-cell={branch.id}
          data-status={branch.status}
          onPointerDown={(press) => beginDrag(press, branch.id)}
          onClick={(click) => (picks(click) ? togglePicked(branch.id) : selectBranch(branch.id))}
        >
          {picked ? <Check /> : <GitBranch />}
          <span className="truncate">{branch.label}</span>{' '}
          {branch.status !== 'idle' && <BranchStatus branch={branch} />}
        </button>
      </ContextMenu>
      {branch.status === 'failed' && branch.statusText && (
        <span className="graph-note danger" role="note" title={branch.statusText}>
          <CircleAlert />
          <span className="truncate">{branch.statusText}</span>
        </span>
      )}
      <ClashNote branchId={branch.id} />
      <BreakageNote branchId={branch.id} />
    </>
  )
})
