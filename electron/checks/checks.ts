import { hash } from 'node:crypto'
import { omit } from 'es-toolkit'
import { LRUCache } from 'lru-cache'
import type { CheckResult, CheckState } from '../../shared/checks.ts'
import { PleachError } from '../../shared/errors.ts'
import { holdsAgentsWork } from '../graph/agents-work.ts'
import type { SandboxSupport } from '../sandbox/support.ts'
import { unlessAborted } from '../system/abort.ts'
import type { Environment, Variables } from '../system/environment.ts'
import type { Events } from '../system/events.ts'
import { dayMs } from '../system/time.ts'
import { filesIdOf } from './checked-files.ts'
import type { CheckCommand } from './command.ts'
import { CheckQueue } from './queue.ts'
import { runOnce } from './run-once.ts'
import type { Subject } from './subject.ts'
import { suppliesFor } from './supplies.ts'
import { CheckWorktrees, type WorktreeNeeds } from './worktrees.ts'

interface CheckNeeds extends WorktreeNeeds {
  readonly events: Events
  readonly environment: Environment
  readonly sandboxSupport: SandboxSupport
}

export interface Ask {
  readonly command: CheckCommand
  readonly again?: boolean
  readonly env?: Variables
  /** Ends this caller's wait, and the run with its last caller's. */
  readonly signal?: AbortSignal
  /** Nothing waits for it, so it gives way in the queue. */
  readonly inBackground?: boolean
}

/** A check that was to start by itself, and waits for the user instead. Its output says why. */
export type Held = CheckState & { readonly status: 'held'; readonly passed: false }

interface Run {
  readonly projectId: string
  readonly asks: Set<Ask>
  readonly stop: AbortController
  state: CheckState
}

const longestLiveOutput = 30_000

export function checkId(projectId: string, filesId: string, { line, subfolder }: CheckCommand): string {
  return hash('sha256', JSON.stringify([projectId, filesId, line, subfolder])).slice(0, 32)
}

/** Runs each command once on the same files, however many ask. */
export class Checks {
  readonly worktrees: CheckWorktrees
  readonly #needs: CheckNeeds
  readonly #queue: CheckQueue
  readonly #runs = new Map<string, Run & { readonly result: Promise<CheckResult> }>()
  /** What is shown and not stored: a check that is held, could not start or ran out of time. */
  readonly #unsettled = new LRUCache<string, CheckState>({ max: 200 })

  constructor(needs: CheckNeeds) {
    this.#needs = needs
    this.worktrees = new CheckWorktrees(needs)
    this.#queue = new CheckQueue(() => needs.settings().limits.checks)
    needs.leaving.addEventListener('abort', () => this.#runs.forEach((_, id) => this.stop(id)))
  }

  async idOf({ branch, version }: Subject, command: CheckCommand): Promise<string> {
    const { db, files } = this.#needs
    return checkId(
      db.sessions.projectIdOf(branch),
      await filesIdOf(await files.store(branch), version.snapshot),
      command,
    )
  }

  /** The checks that are under way, or have ended with no result to store. */
  get unstored(): CheckState[] {
    return [...this.#unsettled.values(), ...this.#runs.values().map(({ state }) => state)]
  }

  stateOf(id: string): CheckState | null {
    const stored = this.#needs.db.checks.find(id)
    return this.#runs.get(id)?.state ?? this.#unsettled.get(id) ?? (stored ? { ...stored, conclusive: true } : null)
  }

  /** For a check that the user asked for. Where no sandbox can start, that is their leave to run it without one. */
  async run(subject: Subject, ask: Ask): Promise<CheckResult> {
    const id = await this.idOf(subject, ask.command)
    return (await this.#stored(id, subject, ask)) ?? this.#join(id, subject, ask, await this.confines(subject))
  }

  /** For a check that starts by itself, which never runs an agent's work unconfined. */
  async runUnasked(subject: Subject, ask: Ask): Promise<CheckResult | Held> {
    const { db, sandboxSupport } = this.#needs
    const id = await this.idOf(subject, ask.command)
    const stored = await this.#stored(id, subject, ask)
    if (stored) return stored
    const confined = holdsAgentsWork(db, subject)
    const lack = confined ? await sandboxSupport.lack() : null
    if (!lack || this.#runs.has(id)) return this.#join(id, subject, ask, confined)
    const output = `It would run an agent's work, and no sandbox can start here. ${lack.problem} ${lack.remedy}`
    const held = { ...waiting(id, ask), status: 'held', passed: false, output } as const
    this.#unsettled.set(id, held)
    this.#announce(db.sessions.projectIdOf(subject.branch), id)
    return held
  }

  /** Whether a command that the user runs on these files goes into the sandbox. */
  async confines(subject: Subject): Promise<boolean> {
    const { db, sandboxSupport } = this.#needs
    return holdsAgentsWork(db, subject) && !(await sandboxSupport.lack())
  }

  /** At start-up: drops old results, and the worktrees that a crash left. */
  clearAway(): Promise<void> {
    const { db, settings } = this.#needs
    db.checks.forget(Date.now() - settings().limits.keepDays * dayMs)
    return this.worktrees.clearAway()
  }

  stop(id: string): void {
    const run = this.#runs.get(id)
    if (!run) return
    run.stop.abort()
    this.#end(id, run)
  }

  async #stored(id: string, subject: Subject, { again }: Ask): Promise<CheckResult | null> {
    const { db } = this.#needs
    if (again || !db.checks.find(id)) return null
    const { setup, installedAt } = await suppliesFor(this.#needs, subject)
    const record = db.checks.find(id)
    if (record?.setup !== setup || this.#runs.has(id)) return null
    // What failed for want of a package may pass now.
    if (record.status === 'failed' && record.endedAt < installedAt) return null
    if (this.#unsettled.delete(id)) this.#announce(record.projectId, id)
    return {
      ...omit(record, ['projectId', 'setup']),
      passed: record.status === 'passed',
      conclusive: true,
      reused: true,
    }
  }

  async #join(id: string, subject: Subject, ask: Ask, confined: boolean): Promise<CheckResult> {
    if (ask.signal?.aborted || this.#needs.leaving.aborted) throw stopped()
    const run = this.#runs.get(id) ?? this.#start(id, subject, ask, confined)
    const own = { ...ask }
    run.asks.add(own)
    try {
      return await unlessAborted(run.result, ask.signal)
    } catch (error) {
      throw ask.signal?.aborted || run.stop.signal.aborted ? stopped() : error
    } finally {
      run.asks.delete(own)
      if (run.asks.size === 0 && this.#runs.get(id) === run) this.stop(id)
    }
  }

  #start(id: string, subject: Subject, ask: Ask, confined: boolean): Run & { result: Promise<CheckResult> } {
    const { db, background } = this.#needs
    const projectId = db.sessions.projectIdOf(subject.branch)
    const run: Run = { projectId, asks: new Set(), stop: new AbortController(), state: waiting(id, ask) }
    const isUrgent = (): boolean => run.asks.values().some(({ inBackground }) => !inBackground)
    const result = this.#queue
      .run(isUrgent, run.stop.signal, () => this.#perform(run, subject, ask, confined))
      .finally(() => this.#end(id, run))
    // Its callers hear of a failure. The host only has to stay until the processes have ended.
    background('A check', Promise.allSettled([result]))
    const started = Object.assign(run, { result })
    this.#runs.set(id, started)
    this.#announce(projectId, id)
    return started
  }

  async #perform(run: Run, subject: Subject, ask: Ask, confined: boolean): Promise<CheckResult> {
    const { db, environment } = this.#needs
    const { projectId, stop } = run
    const { id, command } = run.state
    const began = performance.now()
    run.state = { ...run.state, status: 'running' }
    this.#announce(projectId, id)
    const onOutput = (text: string): void => {
      run.state = { ...run.state, output: (run.state.output + text).slice(-longestLiveOutput) }
    }
    const supplies = await suppliesFor(this.#needs, subject)
    const use = { supplies, confined, env: await environment(ask.env), signal: stop.signal, onOutput }
    const { passed, conclusive, output } = await this.worktrees.lend(use, (lent) => runOnce(lent, ask.command))
    stop.signal.throwIfAborted()
    const seconds = Math.round(performance.now() - began) / 1000
    const ended = { id, command, status: passed ? 'passed' : 'failed', output, seconds, endedAt: Date.now() } as const
    this.#unsettled.set(id, conclusive ? undefined : { ...ended, conclusive })
    if (conclusive) db.checks.put({ ...ended, projectId, setup: supplies.setup }, { quiet: true })
    return { ...ended, passed, conclusive, reused: false }
  }

  #end(id: string, run: Run): void {
    if (this.#runs.get(id) !== run) return
    this.#runs.delete(id)
    this.#announce(run.projectId, id)
  }

  #announce(projectId: string, id: string): void {
    this.#needs.events.emit('check.changed', projectId, { id, status: this.stateOf(id)?.status ?? null })
  }
}

function waiting(id: string, { command }: Ask): CheckState {
  return { id, command: command.line, status: 'queued', output: '', conclusive: false, seconds: 0, endedAt: null }
}

function stopped(): PleachError {
  return new PleachError('CancelledError', 'The check was stopped before it had a result.')
}
