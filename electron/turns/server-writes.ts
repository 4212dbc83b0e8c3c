import { appendFileSync, readFileSync, rmSync } from 'node:fs'
import { hasCode } from '../../shared/errors.ts'
import { residentOf, traceOf } from '../agents/mcp/process.ts'
import type { Server } from '../agents/mcp/server.ts'
import { isThisMachine } from '../agents/providers/network.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { Seen } from '../sandbox/monitor/ledger.ts'
import { unseen } from '../sandbox/watch.ts'
import { isMissing, unless } from '../system/error-codes.ts'
import type { Uses } from './needs.ts'

/** Makes what a workspace's MCP servers do during one write that write's own, though they were started before it. */
export class ServerWrites {
  readonly #needs: Uses<'home' | 'sandboxes'>
  readonly #record: WorkspaceRecord
  readonly #over = new AbortController()
  readonly #calls = new Set<Promise<unknown>>()
  readonly #abandoned = new Set<Server>()
  #watch: Promise<(() => Promise<Seen>) | null> | undefined

  constructor(needs: Uses<'home' | 'sandboxes'>, record: WorkspaceRecord) {
    this.#needs = needs
    this.#record = record
    // What they did before belongs to no call.
    rmSync(traceOf(needs.home, record), { force: true })
  }

  /** `within` is the tag of the agent whose whole turn the write is. */
  run<Result>(
    server: Server,
    within: number | undefined,
    signal: AbortSignal,
    call: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const running = this.#run(server, within, AbortSignal.any([signal, this.#over.signal]), call)
    this.#calls.add(running)
    return running
  }

  /** Adds their git commands to the turn's `trace`. */
  async close(trace: string | undefined): Promise<Seen> {
    this.#over.abort(new Error('The turn is over.'))
    await Promise.allSettled(this.#calls)
    // A cancellation is only a request, and what a server wrote after it would be in no backup.
    await Promise.all(this.#abandoned.values().map((server) => server.stop('a call was given up while it ran.')))
    const commands = unless(isMissing, () => readFileSync(traceOf(this.#needs.home, this.#record)))
    if (trace && commands) appendFileSync(trace, commands)
    // A watch that never opened has told its own caller why.
    return (await this.#watch?.catch(() => null))?.() ?? unseen
  }

  async #run<Result>(
    server: Server,
    within: number | undefined,
    signal: AbortSignal,
    call: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted()
    const { server: started } = server.plan
    if (started.type === 'stdio' || isThisMachine(new URL(started.url).hostname))
      await (this.#watch ??= this.#needs.sandboxes.observeServers(
        residentOf(this.#record),
        this.#record.directory,
        within,
      ))
    signal.throwIfAborted()
    try {
      return await call(signal)
    } catch (error) {
      const isUnanswered = signal.aborted || hasCode(error, 'ExpiredError')
      if (isUnanswered && started.type === 'stdio') this.#abandoned.add(server)
      throw error
    }
  }
}
