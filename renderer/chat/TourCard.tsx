import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import { sampleSteps, type SampleStep } from '../../shared/sample.ts'
import type { Branch, Commit } from '../../shared/sessions.ts'
import { sendMessage } from '../actions/chat.ts'
import { api } from '../host/api.ts'
import { useLayout } from '../state/layout.ts'
import { openMerge } from '../actions/merge.ts'
import { openDiff, useOpenDiff } from '../dialogs/diff.ts'
import { restoreCommit, revertCommit } from '../actions/operations.ts'
import { useSession } from '../state/session.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { useAttempt } from '../ui/errors.ts'
import { useTour } from '../state/tour.ts'

interface Step extends SampleStep {
  action: string
  done: boolean
  run: () => unknown
}

/** The commit whose diff was closed last. */
const useSeenDiff = create<string | null>(() => null)

useOpenDiff.subscribe((_, before) => before?.scope.type === 'commit' && useSeenDiff.setState(before.scope.id, true))

function endTour(): void {
  useTour.setState({ projectId: null })
}

async function runCommands(branchId: string, { command, subAgents = [] }: SampleStep): Promise<void> {
  if (command) await sendMessage(branchId, { text: `!${command}`, images: [] })
  for (const agent of subAgents) await api.turns.spawn({ branchId, label: agent.label, prompt: `!${agent.command}` })
}

function stepsFor(
  { id: branchId, revertedIds }: Branch,
  commits: readonly Commit[],
  branches: readonly Branch[],
  graphShown: boolean,
  seenDiff: string | null,
): Step[] {
  const [change, takeBack, parallel, merge] = sampleSteps
  if (!change || !takeBack || !parallel || !merge) throw new Error('The sample project has fewer steps than its tour.')
  const turn = commits.findLast(({ kind, files }) => kind === 'turn' && files.length > 0)
  const isReverted = turn !== undefined && revertedIds.includes(turn.id)
  const hasReverted = commits.some(({ kind }) => kind === 'revert')
  const spawned = branches.some(({ kind }) => kind === 'sub-agent')
  // The first two steps have two halves each, and a user who has gone on is not held back.
  return [
    {
      ...change,
      action: turn ? 'Show its diff' : 'Run a command',
      done: commits.some(({ id }) => id === seenDiff) || hasReverted || spawned,
      run: () => (turn ? openDiff({ type: 'commit', id: turn.id }) : runCommands(branchId, change)),
    },
    {
      ...takeBack,
      action: isReverted ? 'Bring it back' : 'Revert it',
      done: (hasReverted && !isReverted) || spawned,
      run: () => turn && (isReverted ? restoreCommit : revertCommit)(turn, branchId),
    },
    {
      ...parallel,
      action: 'Spawn red and blue',
      done: spawned,
      run: () => runCommands(branchId, parallel),
    },
    {
      ...merge,
      action: graphShown ? 'Or merge from here' : 'Show the graph',
      done: commits.some(({ kind }) => kind === 'merge'),
      run: () => (graphShown ? openMerge({ into: branchId }) : useLayout.setState({ view: 'both' })),
    },
    {
      title: 'That is the whole loop',
      detail: 'Open a folder of your own and choose a model to do it with an agent.',
      action: 'Finish',
      done: false,
      run: endTour,
    },
  ]
}

/** The next thing to try in the sample project. What is done is read from the session, however it was done. */
export function TourCard({ branch, commits }: { branch: Branch; commits: readonly Commit[] }): ReactNode {
  const { session, branches } = useSession()
  const { projectId } = useTour()
  const graphShown = useLayout(({ view }) => view !== 'chat')
  const seenDiff = useSeenDiff()
  const [busy, start] = useAttempt()
  const steps = stepsFor(branch, commits, branches, graphShown, seenDiff)
  const step = steps.find(({ done }) => !done)
  if (!step || session?.projectId !== projectId || branch.kind !== 'main') return null
  return (
    <section className="dock-card tour" aria-label="Steps to try">
      <div className="tour-text">
        <strong>{step.title}</strong>{' '}
        <span className="muted small">
          {steps.indexOf(step) + 1} of {steps.length}
        </span>
        <p className="muted small">{step.detail}</p>
      </div>
      <Button small variant="primary" aria-disabled={busy} onClick={() => busy || start(() => Promise.try(step.run))}>
        {step.action}
      </Button>
      <IconButton small icon={X} label="Close the steps" onClick={endTour} />
    </section>
  )
}
