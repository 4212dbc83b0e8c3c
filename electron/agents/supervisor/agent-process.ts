import type { BirpcReturn } from 'birpc'
import { messageOf } from '../../../shared/errors.ts'
import { connect } from '../../processes/channel.ts'
import type { Launch } from '../../processes/launch.ts'
import { launchAside, type LaunchedAside } from '../../processes/launch-aside.ts'
import { entryPoint } from '../../system/entry-points.ts'
import { secretFilesAmong } from '../consent/secret-files.ts'
import { questions, type AgentCalls, type HostCalls, type Work, type WorkEnd } from '../protocol.ts'
import { withoutProviderKeys } from '../providers/key-variables.ts'
import type { ShellGroups } from './shell-groups.ts'

const stopGraceMs = 8000

/** One agent's process. It takes one piece of work at a time. */
export class AgentProcess {
  /** Resolves once the process and all that it started have ended. */
  readonly gone: Promise<void>
  readonly #launched: LaunchedAside
  readonly #agent: BirpcReturn<AgentCalls>
  #calls: Partial<HostCalls> = {}
  /** Why it can take no more work. */
  #failure: string | null = null

  constructor(place: Pick<Launch, 'cwd' | 'owner'>, groups: ShellGroups, onGroupEnded: () => void) {
    // An agent mostly waits, and there may be many, so V8 need not reserve room for fast allocation.
    const command = [process.execPath, '--max-semi-space-size=2', entryPoint('agent')]
    this.#launched = launchAside({ ...place, command, env: withoutProviderKeys(process.env) }, 'channel')
    const { child, exited, end, lastErrors } = this.#launched
    const groupCalls = groups.callsOf(this, onGroupEnded)
    this.#agent = connect(child, {}, (method) => {
      return (...args) =>
        this.#answer({ ...this.#calls, ...groupCalls, secretFilesAmong }, method as keyof HostCalls, args)
    })
    this.gone = exited.then(async ({ how }) => {
      this.#failure ??=
        `The agent's process ${how}. Its work so far is kept; send a message to go on.\n${lastErrors()}`.trim()
      await end().catch((error: unknown) => (this.#failure = messageOf(error)))
      await groups.stopOwnedBy(this)
      this.#agent.$close()
    })
  }

  get alive(): boolean {
    return this.#failure === null
  }

  /** Loads code ahead of its use. What goes wrong here goes wrong again in `run`, which reports it. */
  async load(...what: Parameters<AgentCalls['load']>): Promise<void> {
    await Promise.allSettled([this.#agent.load(...what)])
  }

  /** Lists a workspace ahead of its turn, which then needs only what has changed. */
  lookAround(root: string): void {
    void Promise.allSettled([this.#agent.lookAround(root)])
  }

  async run(work: Work, calls: Partial<HostCalls>, signal: AbortSignal): Promise<WorkEnd> {
    let overdue: NodeJS.Timeout | undefined
    const stop = (): void => {
      if (this.alive) void this.#agent.stop.asEvent()
      overdue = setTimeout(() => this.#launched.child.kill('SIGKILL'), stopGraceMs)
    }
    this.#calls = calls
    signal.addEventListener('abort', stop)
    const answer = await this.#agent.run(work).catch(messageOf)
    signal.removeEventListener('abort', stop)
    clearTimeout(overdue)
    this.#calls = {}
    // A report may fail in the same moment that the answer comes.
    const outcome = this.#failure ?? answer
    const end: WorkEnd = typeof outcome === 'string' ? { type: 'failed', message: outcome } : outcome
    return signal.aborted && end.type === 'failed' ? { type: 'interrupted' } : end
  }

  /** Ends the other agent that lives in it. A process that cannot is ended itself, with all that it started. */
  async endAgent(): Promise<void> {
    await this.#agent.endAgent().catch(() => this.end())
  }

  async end(): Promise<void> {
    this.#failure ??= "The agent's process was ended."
    await Promise.all([this.#launched.end(), this.gone])
  }

  #answer(calls: Partial<HostCalls>, method: keyof HostCalls, args: unknown[]): unknown {
    try {
      if (!calls[method]) throw new Error(`The agent called ${method}, which the host does not offer for this work.`)
      return Reflect.apply(calls[method], calls, args)
    } catch (error) {
      if (questions.has(method)) throw error
      // No answer goes back for a report. The host could not record this one, so the agent must not go on.
      this.#failure ??= messageOf(error)
      return this.#launched.child.kill('SIGKILL')
    }
  }
}
