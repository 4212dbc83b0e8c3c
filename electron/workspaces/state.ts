import type { WorktreeProgress } from '../../shared/projects.ts'
import type { GitLocation } from '../git/locate.ts'
import { Locks } from '../system/locks.ts'

export type JobKind = 'setup' | 'run' | 'spares'

interface Job {
  readonly stop: AbortController
  readonly ended: Promise<void>
}

export interface RunningTask {
  progress: WorktreeProgress
  /** Resolves once the work has ended. */
  cancel(): Promise<void>
}

/** What the host holds in memory about worktrees: their queues, their running jobs and their logs. */
export class WorktreeState {
  /** By repository. Git's worktree commands trip over each other's half-written entries, so they queue. */
  readonly repositories = new Locks()
  /** By workspace: one removal, reset or restoration at a time. */
  readonly lives = new Locks()
  /** For the trash, the spares, and each scratch checkout. */
  readonly folders = new Locks()
  /** By opened folder; `stamp` tells when its `.git` has been replaced. */
  readonly locations = new Map<string, { readonly stamp: string; readonly location: GitLocation }>()
  readonly logs = new Map<string, { setup: string; run: string }>()
  /** Oldest first. */
  readonly tasks = new Set<RunningTask>()
  readonly #jobs: Record<JobKind, Map<string, Job>> = { setup: new Map(), run: new Map(), spares: new Map() }
  #closed = false

  /** Whether a run command is active. */
  get busy(): boolean {
    return this.#jobs.run.size > 0
  }

  /** Starts `work`, unless a job of that kind already runs for `id`. Everyone who waits shares the one result. */
  start(kind: JobKind, id: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const running = this.ended(kind, id)
    if (running) return running
    const stop = new AbortController()
    if (this.#closed) stop.abort()
    const ended = work(stop.signal).finally(() => this.#jobs[kind].delete(id))
    this.#jobs[kind].set(id, { stop, ended })
    return ended
  }

  /** The end of a running job; undefined if none runs. */
  ended(kind: JobKind, id: string): Promise<void> | undefined {
    return this.#jobs[kind].get(id)?.ended
  }

  /** A job's failure is for whoever started it to report. */
  async stop(kind: JobKind, id: string): Promise<void> {
    const job = this.#jobs[kind].get(id)
    job?.stop.abort()
    await Promise.allSettled([job?.ended])
  }

  async close(): Promise<void> {
    this.#closed = true
    const jobs = Object.values(this.#jobs).flatMap((byId) => [...byId.values()])
    for (const job of jobs) job.stop.abort()
    await Promise.allSettled(jobs.map((job) => job.ended))
  }
}
