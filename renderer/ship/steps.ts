import { useEffect } from 'react'
import { toast } from 'sonner'
import { create } from 'zustand'
import type { ShipStatus } from '../../shared/contract/ship.ts'
import { messageOf } from '../../shared/errors.ts'
import { announce } from '../actions/operations.ts'
import { reportError } from '../ui/errors.ts'
import { plainOutput } from '../ui/plain-output.ts'
import { useOpenShip } from '../dialogs/ship.ts'

export interface Report {
  readonly text: string
  readonly tone?: 'danger' | 'warning' | 'neutral'
  readonly url?: string
  /** A landing, which can be undone. */
  readonly operationId?: string
}

export interface CallOptions {
  readonly signal: AbortSignal
}

export type ShipStep = (options: CallOptions) => Promise<Report | null>

/** What the dialog says during each step. Git cannot be stopped safely while it merges files, so those have no Cancel. */
export const stepKinds = {
  suggest: { doing: 'Writing a message', cancellable: true },
  commit: { doing: 'Committing', cancellable: true },
  update: { doing: 'Updating', cancellable: false },
  abort: { doing: 'Aborting the merge', cancellable: false },
  squash: { doing: 'Landing', cancellable: true },
  merge: { doing: 'Landing', cancellable: true },
  undo: { doing: 'Undoing the landing', cancellable: false },
  rename: { doing: 'Renaming', cancellable: false },
  push: { doing: 'Pushing', cancellable: true },
  pull: { doing: 'Opening the pull request', cancellable: true },
}
export type StepName = keyof typeof stepKinds

interface State {
  /** The step under way. Git takes one at a time. */
  readonly running: StepName | null
  /** What the last step said. It stays on show, since a hook's or a server's refusal takes time to read. */
  readonly report: Report | null
  /** Closing the dialog lets a step finish; only this ends it early. */
  readonly cancel?: () => void
  /** How many steps have ended. */
  readonly ended: number
}

export interface Steps extends State {
  /** No step may start: one is under way, or the status on show is from before the last. */
  readonly busy: boolean
  readonly run: (name: StepName, step: ShipStep) => void
}

export interface ShipProps {
  workspaceId: string
  status: ShipStatus
  steps: Steps
}

const idle: State = { running: null, report: null, ended: 0 }
const cancelled: Report = { text: 'Cancelled. Whatever git had finished by then stays.', tone: 'neutral' }

/** By workspace id, so that a step is still there when its dialog is opened again. */
const useStates = create<Record<string, State>>(() => ({}))

function runStep(workspaceId: string, name: StepName, step: ShipStep): void {
  const stop = new AbortController()
  const { ended } = useStates.getState()[workspaceId] ?? idle
  function end(report: Report | null): void {
    const isShown = useOpenShip.getState() === workspaceId
    useStates.setState({ [workspaceId]: { running: null, report: isShown ? report : null, ended: ended + 1 } })
    if (isShown || !report) return
    if (report.tone === 'danger') reportError(report.text)
    else if (report.operationId) announce(report.text, report.operationId)
    else toast(report.text)
  }
  useStates.setState({ [workspaceId]: { running: name, report: null, ended, cancel: () => stop.abort() } })
  step({ signal: stop.signal }).then(end, (error: unknown) =>
    end(stop.signal.aborted ? cancelled : { text: plainOutput(messageOf(error)), tone: 'danger' }),
  )
}

export function useSteps(workspaceId: string): Omit<Steps, 'busy'> {
  const state = useStates((states) => states[workspaceId] ?? idle)
  useEffect(() => {
    return () => {
      // A report is about the moment of its step, and would mislead in a later dialog.
      if (!useStates.getState()[workspaceId]?.running) useStates.setState({ [workspaceId]: idle })
    }
  }, [workspaceId])
  return { ...state, run: (name, step) => runStep(workspaceId, name, step) }
}
