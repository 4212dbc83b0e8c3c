import type { WorktreeProgress } from '../../shared/projects.ts'
import { present } from '../system/present.ts'

/** Long work on a workspace, as the code that does it sees it. */
export interface Task {
  readonly signal: AbortSignal
  /** Says what comes next. Throws once the work is cancelled. */
  step(text: string): void
  /** A step from which there is no way back. Throws if the work was cancelled before it. */
  finish(text: string): void
  /** Whether it was cancelled in time. */
  cancelled(): boolean
}

type Progress = Omit<WorktreeProgress, 'workspaceId'>

/** The long work of one workspace. The latest is on show: a removal may begin while a start command still runs. */
export class Tasks {
  readonly #running: { progress: Progress; cancel(): Promise<void> }[] = []
  readonly #onChange: () => void

  constructor(onChange: () => void) {
    this.#onChange = onChange
  }

  get progress(): Progress | undefined {
    return this.#running.at(-1)?.progress
  }

  /** Runs `work` with its progress on show. `cancel` aborts its signal, and so does `outer`. */
  async run<Result>(
    action: Progress['action'],
    outer: AbortSignal | undefined,
    work: (task: Task) => Promise<Result>,
  ): Promise<Result> {
    const stop = new AbortController()
    const signal = AbortSignal.any(present(stop.signal, outer))
    const ended = Promise.withResolvers<void>()
    const show = (text: string, cancellable: boolean): void => {
      signal.throwIfAborted()
      running.progress = { action, text, cancellable }
      this.#onChange()
    }
    const running = {
      progress: { action, text: 'Starting', cancellable: true },
      cancel(): Promise<void> {
        if (!signal.aborted) show('Cancelling', false)
        stop.abort()
        return ended.promise
      },
    }
    let finishing = false
    this.#running.push(running)
    try {
      return await work({
        signal,
        step: (text) => show(text, true),
        finish(text) {
          show(text, false)
          finishing = true
        },
        cancelled: () => signal.aborted && !finishing,
      })
    } finally {
      this.#running.splice(this.#running.indexOf(running), 1)
      this.#onChange()
      ended.resolve()
    }
  }

  /** Cancels the work on show, and waits for its end. False if there is none, or it is too late. */
  async cancel(): Promise<boolean> {
    const task = this.#running.at(-1)
    if (!task?.progress.cancellable) return false
    await task.cancel()
    return true
  }
}
