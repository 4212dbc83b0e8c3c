import { Bot, GitMerge } from 'lucide-react'
import { useEffect, useState, type ReactNode } from 'react'
import { toast } from 'sonner'
import type { MergeOutcome } from '../../shared/contract/operations.ts'
import { PleachError } from '../../shared/errors.ts'
import type { Branch } from '../../shared/sessions.ts'
import { clearSelection } from '../state/graph-selection.ts'
import { CheckButton } from '../checks/CheckButton.tsx'
import { api } from '../host/api.ts'
import { useChecks } from '../state/checks.ts'
import { selectBranch, useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { confirm } from '../ui/confirm.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { attempt, useAttempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Segmented } from '../ui/Segmented.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { announceOutcome } from '../actions/operations.ts'
import { AgentProgress } from './AgentProgress.tsx'
import { BranchPickers } from './BranchPickers.tsx'
import { dropContextEdits, editedContexts } from './context-edits.ts'
import { useOperationDialogs, type MergeRequest } from '../dialogs/operations.ts'
import { checkPage, contextPage } from './merge-pages.tsx'
import { PlanView, type Page, type Shown } from './PlanView.tsx'
import { finished } from './resolutions.ts'
import { useCancel } from './use-cancel.ts'
import { useMergeCheck } from './use-merge-check.ts'
import { usePlan } from './use-plan.tsx'

const parts = [
  { value: 'both', label: 'Files and context' },
  { value: 'files', label: 'Files only' },
  { value: 'context', label: 'Context only' },
] as const

/** Where several branches' labels are longer than this, the title counts them. */
const longestTitle = 48

export default function MergeDialog({ request }: { request: MergeRequest }): ReactNode {
  const { into, branches } = request
  const all = useSession((state) => state.branches)
  const labelOf = (id: string): string => all.find((branch) => branch.id === id)?.label ?? id
  const [part, setPart] = useState<(typeof parts)[number]['value']>('both')
  const [shown, setShown] = useState<Shown | undefined>(request.page && { page: request.page })
  const [ticks, setTicks] = useState<{ selection: string; paths: string[] }>()
  const resolver = useCancel()
  const [delegating, startDelegating] = useAttempt()
  const checkCommand = useChecks(({ command }) => command)
  const selection = JSON.stringify([into, branches, part])
  const hasTicked = ticks?.selection === selection
  const withIgnored = hasTicked ? ticks.paths : []
  const input = { into, branches, only: part === 'both' ? undefined : part, withIgnored }

  const plan = usePlan(
    JSON.stringify(input),
    async (options, call) => {
      if (branches.length === 0) throw new PleachError('NothingToDoError', 'Add a branch to merge.')
      return api.operations.merge(
        {
          ...input,
          ...options,
          context: options.dryRun ? undefined : editedContexts(branches),
        },
        call,
      )
    },
    (outcome) => {
      useOperationDialogs.setState({ merge: null, bestOfGroupId: null })
      if (part !== 'files') dropContextEdits(branches)
      clearSelection()
      selectBranch(into)
      announceOutcome(outcome)
    },
  )
  const { decisions } = plan
  const { reload } = plan.load
  useEffect(() => {
    const workIn = (state: { branches: readonly Branch[] }): string =>
      JSON.stringify(
        state.branches.flatMap(({ id, headId, status, files }) =>
          id === into || branches.includes(id) ? [[headId, status, files]] : [],
        ),
      )
    return useSession.subscribe((state, before) => workIn(state) !== workIn(before) && reload())
  }, [into, branches, reload])
  // The list stays in place while a tick is being previewed.
  const load = hasTicked ? { ...plan.load, value: plan.load.value ?? plan.load.latest } : plan.load
  const conflicts = plan.load.value?.conflicts ?? []
  const resolved = { ...input, resolutions: decisions.resolve(conflicts) }
  const checkable = checkCommand !== '' && part !== 'context'
  const { check, run } = useMergeCheck(resolved, checkable && plan.ready ? plan.load.value : undefined)
  const labels = new Intl.ListFormat('en').format(branches.map(labelOf))
  const isLong = branches.length > 1 && labels.length > longestTitle
  const sourceNames = isLong ? plural(branches.length, 'branch', 'branches') : labels

  async function leave(): Promise<void> {
    const question = { title: 'Stop the agent?', text: 'It has not finished resolving the conflicts.', action: 'Stop' }
    if (!delegating || (await confirm(question))) useOperationDialogs.setState({ merge: null })
  }
  const close = (): void => attempt(leave())

  function runCheck(again: boolean): Promise<void> {
    setShown({ page: 'check' })
    return run(again)
  }

  async function resolveWithAgent(): Promise<void> {
    const answer = await resolver.run((options) => api.operations.resolveWithAgent(resolved, options))
    if (!answer) return
    const { text, resolutions } = answer
    const open = conflicts.filter((conflict) => !finished(decisions.of(conflict)))
    for (const conflict of open) {
      const resolution = resolutions[conflict.path]
      if (typeof resolution !== 'object' || !('blob' in resolution)) continue
      // The agent may have moved the file to its other name, which its answer cannot tell.
      if (resolution.blob !== null || conflict.kind !== 'rename') decisions.offer(conflict, resolution)
    }
    const done = open.length - decisions.countOpen(open)
    toast(`The agent resolved ${done} of ${plural(open.length, 'conflict')}.`, {
      description: text.slice(0, 240),
    })
  }

  const pagesOf = (outcome: MergeOutcome): Page[] => [
    ...(part === 'files' ? [] : [contextPage(outcome)]),
    ...(checkable ? [checkPage(checkCommand, check)] : []),
  ]

  const footer = (
    <>
      <span className="grow muted truncate" role="status">
        {plan.summary}
        {check?.status === 'failed' && <span className="merge-fails"> · The merged files fail the check</span>}
      </span>
      {decisions.countOpen(conflicts) > 0 && (
        <Button icon={Bot} busy={delegating} onClick={() => startDelegating(resolveWithAgent)}>
          Resolve with an agent
        </Button>
      )}
      {checkable && <CheckButton checks={[check]} disabled={!plan.ready} onRun={runCheck} />}
      <Button onClick={close}>Cancel</Button>
      <Button variant="primary" icon={GitMerge} busy={plan.applying} disabled={!plan.ready} onClick={plan.apply}>
        Merge
      </Button>
    </>
  )

  return (
    <Dialog title={`Merge ${sourceNames} into ${labelOf(into)}`} size="full" flush onClose={close} footer={footer}>
      <div className="plan-bar">
        <BranchPickers {...request} />
        <Segmented label="What to merge" value={part} options={parts} onChange={setPart} />
      </div>
      {plan.renewal}
      {delegating && <AgentProgress into={into} onStop={resolver.cancel} />}
      {branches.length === 0 ? (
        <Empty icon={GitMerge} title="Nothing to merge yet">
          {all.length > 1
            ? 'Add a branch above to see what it would bring.'
            : 'Spawn a sub-agent or fork a turn, then merge its files and context here.'}
        </Empty>
      ) : (
        <Loaded load={load}>
          {(outcome) => (
            <PlanView
              outcome={outcome}
              decisions={decisions}
              pages={pagesOf(outcome)}
              ignored={{
                files: outcome.ignored,
                ticked: withIgnored,
                onChange: (paths) => setTicks({ selection, paths }),
              }}
              regenerate={(path, call) => api.operations.regenerateLockFile({ ...resolved, path }, call)}
              shown={shown}
              onShow={setShown}
            />
          )}
        </Loaded>
      )}
    </Dialog>
  )
}
