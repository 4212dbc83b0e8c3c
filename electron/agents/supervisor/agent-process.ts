import type { ChildProcess } from 'node:child_process'
import { messageOf } from '../../../shared/errors.ts'
import type { BaseContext } from '../../db/base-context.ts'
import { entryPoint } from '../../system/entry-points.ts'
import { launch, type Launched } from '../../processes/launch.ts'
import { ownedByHost } from '../../processes/owner.ts'
import type { FromAgent, GroupCalls, ToAgent, Work, WorkCalls, WorkEnd } from '../protocol.ts'

const stopGraceMs = 8000

interface Running {
  readonly calls: Partial<WorkCalls>
  finish(end: WorkEnd): void
}

/** One agent's process, in a process group of its own. It takes one piece of work at a time. */
export class AgentProcess {
  /** Resolves once the process and all in its group have ended. */
  readonly gone: Promise<void>
  readonly #loaded = Promise.withResolvers<void>()
  readonly #launched: Launched
  readonly #child: ChildProcess
  readonly #groups: GroupCalls
  #running: Running | null = null
  #lastErrors = ''
  #alive = true

  constructor(ctx: BaseContext, groups: GroupCalls) {
    this.#groups = groups
    // An agent mostly waits, and there may be many, so V8 need not reserve room for fast allocation.
    const command = [process.execPath, '--max-semi-space-size=2', entryPoint('agent')]
    const spec = { command, cwd: ctx.home.root, env: process.env, owner: ownedByHost(ctx.db) }
    const launched = launch(spec, ['ignore', 'ignore', 'pipe', 'ipc'])
    this.#launched = launched
    this.#child = launched.child
    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.#lastErrors = (this.#lastErrors + text).slice(-2000)
    })
    this.#child.on('message', (message) => void this.#receive(message as FromAgent))
    this.gone = launched.exited.then(async ({ how }) => {
      this.#alive = false
      this.#loaded.resolve()
      await launched.end()
      const message = `The agent's process ${how}. Its work so far is kept; send a message to go on.`
      this.#running?.finish({ type: 'failed', message: `${message}\n${this.#lastErrors}`.trim() })
    })
  }

  get alive(): boolean {
    return this.#alive
  }

  /** Resolves once it has loaded the code for its first piece of work, or has ended. */
  get loaded(): Promise<void> {
    return this.#loaded.promise
  }

  preload(model: string | null): void {
    this.#send({ type: 'preload', model })
  }

  async run(work: Work, calls: Partial<WorkCalls>, signal: AbortSignal): Promise<WorkEnd> {
    const { promise, resolve } = Promise.withResolvers<WorkEnd>()
    let overdue: NodeJS.Timeout | undefined
    const stop = (): void => {
      this.#send({ type: 'stop' })
      overdue = setTimeout(() => this.#child.kill('SIGKILL'), stopGraceMs)
    }
    this.#running = { calls, finish: resolve }
    this.#send({ type: 'start', work })
    signal.addEventListener('abort', stop, { once: true })
    const end = await promise
    signal.removeEventListener('abort', stop)
    clearTimeout(overdue)
    this.#running = null
    return signal.aborted && end.type === 'failed' ? { type: 'interrupted' } : end
  }

  async end(): Promise<void> {
    this.#alive = false
    await this.#launched.end()
    await this.gone
  }

  async #receive(message: FromAgent): Promise<void> {
    if (message.type === 'loaded') return this.#loaded.resolve()
    if (message.type === 'end') return this.#running?.finish(message.end)
    const { id, method, args } = message
    const running = this.#running
    const target: object = method in this.#groups ? this.#groups : (running?.calls ?? {})
    try {
      const value: unknown = await Reflect.get(target, method)?.apply(target, args)
      if (id !== undefined) this.#send({ type: 'answer', id, value })
    } catch (error) {
      if (id !== undefined) return this.#send({ type: 'answer', id, error: messageOf(error) })
      // The host could not record what the agent reported, so the agent must not go on.
      this.#alive = false
      this.#child.kill('SIGKILL')
      running?.finish({ type: 'failed', message: messageOf(error) })
    }
  }

  #send(message: ToAgent): void {
    // Sending fails only to a process that has died, which its exit reports.
    this.#child.send(message, () => {})
  }
}
