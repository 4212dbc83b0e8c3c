import { setTimeout as sleep } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import * as mcp from '@modelcontextprotocol/client'
import { cloneDeepWith } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import type { McpState } from '../../../shared/mcp.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Background } from '../../system/background.ts'
import { maskSecrets } from '../secrets.ts'
import { catalogOf, causeOf, connect, type Catalog, type Connection } from './connect.ts'
import { secretsOf } from './entry.ts'
import type { Grants } from './grants.ts'
import { keptOutNotes } from './keeping-out.ts'
import { rootFor, startProcess, type ProcessNeeds, type ServerPlan } from './process.ts'
import { challengeOf, remoteTransport, type Challenge, type Remote } from './remote.ts'
import { stdioTransport } from './stdio.ts'

export interface ServerNeeds extends ProcessNeeds {
  readonly grants: Grants
  readonly background: Background
}

/** One process, or one session with a remote server. */
interface Run {
  readonly over: AbortController
  readonly connected: Promise<Connection>
}

/** `npx` may have a download to make. */
const startMs = 120_000
/** Counted from a request's last report of progress. */
const requestMs = 10 * 60_000
const farewellMs = 1000
const logLength = 100_000
const nothing: Catalog = { instructions: '', tools: [], prompts: [], hasResources: false }

/** One MCP server in one workspace. Whatever is asked of it starts it, if it is not running. */
export class Server {
  plan: ServerPlan
  readonly name: string
  state: Extract<McpState, 'stopped' | 'starting' | 'ready' | 'failed' | 'signed-out'> = 'stopped'
  /** Why it last failed, until it runs again. */
  problem: string | null = null
  /** Whether its last start failed, as against its having run and died. */
  failedToStart = false
  startedAt = 0
  catalog = nothing
  challenge: Challenge = {}
  /** Each hears of a new state or catalogue. */
  readonly listeners = new Set<() => void>()
  readonly #needs: ServerNeeds
  readonly #closed = new AbortController()
  #run: Run | null = null
  #ended: Promise<unknown> = Promise.resolve()
  #listed: Promise<unknown> = Promise.resolve()
  #log: string
  #lastErrors = ''

  constructor(needs: ServerNeeds, plan: ServerPlan, log = '') {
    this.#needs = needs
    this.plan = plan
    this.name = plan.definition.name
    this.#log = log
  }

  /** Aborts once it may never run again. */
  get closed(): AbortSignal {
    return this.#closed.signal
  }

  get log(): string {
    return this.masked(stripVTControlCharacters(this.#log))
  }

  get remote(): Remote | null {
    const { server, env } = this.plan
    return server.type === 'stdio' ? null : { server, env, grants: this.#needs.grants, log: this.note }
  }

  readonly note = (line: string): void =>
    this.#write(
      `${this.#log === '' || this.#log.endsWith('\n') ? '' : '\n'}[${new Date().toTimeString().slice(0, 8)}] ${line}\n`,
    )

  /** Without the credentials that it was given, nor any of `others`. */
  masked<Value>(value: Value, others: readonly string[] = []): Value {
    const secrets = [...secretsOf(this.plan.server), ...this.#needs.grants.secrets, ...others]
    // A result is often JSON, in which a secret's quotes and line ends are escaped.
    const spellings = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    return cloneDeepWith(value, (each) => (typeof each === 'string' ? maskSecrets(each, spellings) : undefined))
  }

  /** Resolves once it runs or has failed, which its state tells. */
  async start(): Promise<void> {
    if (!this.closed.aborted) await Promise.allSettled([this.#obtain().connected])
    // Some servers add tools as soon as they know their client.
    if (!this.remote) await this.#listed
  }

  /** A remote server may have no way to say that its tools have changed, or that it is gone. */
  refresh(): void {
    this.#listed = Promise.allSettled([this.#listed, this.#run?.connected]).then(async () => {
      if (this.state !== 'ready') return
      try {
        this.catalog = await this.request(AbortSignal.timeout(startMs), (client, options) =>
          this.#catalogOf(client, options),
        )
        this.#tell()
      } catch (error) {
        this.note(causeOf(error))
      }
    })
  }

  async request<Result>(
    signal: AbortSignal,
    ask: (client: mcp.Client, options: mcp.RequestOptions & { signal: AbortSignal }) => Promise<Result>,
  ): Promise<Result> {
    for (let isRetry = false; ; isRetry = true) {
      if (this.closed.aborted) throw this.#failure(this.closed.reason)
      const run = this.#obtain()
      let connection: Connection | undefined
      try {
        connection = await unlessAborted(run.connected, signal)
        // Without a listener the server is not asked for progress.
        const options = { signal, timeout: requestMs, resetTimeoutOnProgress: true, onprogress: () => {} }
        return await unlessAborted(ask(connection.client, options), run.over.signal)
      } catch (error) {
        signal.throwIfAborted()
        // A server that has forgotten the session has done nothing, so asking again is safe.
        const isForgotten =
          error instanceof mcp.SdkHttpError && [400, 404].includes(error.status) && !!connection?.transport.sessionId
        if (isForgotten || error instanceof TypeError || challengeOf(error)) this.#fail(run, error)
        if (!isForgotten || isRetry) throw this.#failure(run.over.signal.reason ?? error)
      }
    }
  }

  callTool(name: string, input: Record<string, unknown> | undefined, signal: AbortSignal): Promise<mcp.CallToolResult> {
    return this.request(signal, (client, options) => {
      const tool = this.catalog.tools.find((each) => each.name === name)
      if (!tool) throw new Error(`it has no tool "${name}" now.`)
      // The work is done by then, so a result that misses its schema is still the one to have.
      return client.callTool(
        { name, arguments: input },
        { ...options, toolDefinition: { ...tool, outputSchema: undefined } },
      )
    })
  }

  /** `why` ends a sentence about it, for its log and for the calls that are cut short. */
  async stop(why: string): Promise<void> {
    if (this.#run) this.note(`Ended: ${why}`)
    this.#end(why)
    this.problem = null
    this.failedToStart = false
    this.#tell('stopped')
    await this.#ended
  }

  close(why: string): Promise<void> {
    this.#closed.abort(why)
    return this.stop(why)
  }

  #obtain(): Run {
    if (this.#run) return this.#run
    const over = new AbortController()
    // The last process may hold a lock or a port that this one needs.
    const run: Run = { over, connected: this.#ended.then(() => this.#connect(run)) }
    run.connected.catch((error: unknown) => this.#fail(run, error))
    this.#run = run
    this.startedAt = Date.now()
    this.#tell('starting')
    return run
  }

  async #connect(run: Run): Promise<Connection> {
    const { signal } = run.over
    signal.throwIfAborted()
    this.#lastErrors = ''
    this.note(this.remote ? 'Connecting' : 'Starting')
    const timer = setTimeout(() => this.#fail(run, `it did not answer in ${startMs / 1000} seconds.`), startMs)
    const options = { signal, timeout: 2 * startMs }
    let connection: Connection | undefined
    try {
      const { client } = (connection = await connect({
        open: (older) => this.#open(run, older),
        isRemote: this.plan.server.type === 'http',
        root: rootFor(this.plan),
        options,
        log: (line) => signal.aborted || this.note(line),
        changed: () => this.refresh(),
      }))
      const { onerror } = client
      // oxlint-disable-next-line unicorn/prefer-add-event-listener
      client.onerror = (error) => (error instanceof mcp.SseError ? this.#fail(run, error) : onerror?.(error))
      this.catalog = await this.#catalogOf(client, options)
      signal.throwIfAborted()
      const { name, version } = client.getServerVersion() ?? { name: this.name, version: '' }
      this.note(`Ready: ${name} ${version}, protocol ${client.getNegotiatedProtocolVersion()}`)
      this.problem = null
      this.failedToStart = false
      this.#tell('ready')
      return connection
    } catch (error) {
      await connection?.transport.close()
      throw error
    } finally {
      clearTimeout(timer)
    }
  }

  async #open(run: Run, older: boolean): Promise<mcp.Transport> {
    const { server } = this.plan
    if (server.type !== 'stdio') return remoteTransport(this.remote!, older)
    const process = await startProcess(this.#needs, this.plan, server)
    process.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#write(text)
      this.#lastErrors = (this.#lastErrors + text).slice(-logLength)
    })
    return stdioTransport(process, (how) => this.#fail(run, `it ${how}.`))
  }

  async #catalogOf(client: mcp.Client, options: mcp.RequestOptions & { signal: AbortSignal }): Promise<Catalog> {
    const catalog = await catalogOf(client, { options, log: this.note })
    return this.masked({ ...catalog, tools: catalog.tools.filter(({ name }) => this.plan.definition.offers(name)) })
  }

  #fail(run: Run, error: unknown): void {
    if (this.#run !== run) return
    const challenge = challengeOf(error)
    const signIn = `it needs a sign-in. Use Settings → MCP servers, or "pleach mcp login ${this.name}".`
    const cause = challenge ? signIn : this.masked(causeOf(error))
    const lastLines = this.masked(stripVTControlCharacters(this.#lastErrors))
      .trim()
      .split('\n')
      // A stack's frames would push out the message above them. The log has them.
      .filter((line) => !/^\s+at |^\s*$/.test(line))
      .slice(-8)
      .join('\n')
      .slice(-1000)
    this.note(challenge ? causeOf(error) : `Failed: ${cause}`)
    this.challenge = challenge ?? this.challenge
    this.failedToStart = this.state === 'starting'
    const { keptOut } = this.plan
    const hint = keptOut && this.failedToStart && keptOutNotes[keptOut]
    this.problem = [cause, lastLines, hint].filter(Boolean).join('\n')
    this.#end(this.problem)
    this.#tell(challenge ? 'signed-out' : 'failed')
  }

  #end(why: string): void {
    const run = this.#run
    if (!run) return
    this.#run = null
    run.over.abort(why)
    // One that never connected has ended what it started.
    const ending = run.connected.then(leave, () => {})
    this.#needs.background(`Ending the MCP server ${this.name}`, ending)
    this.#ended = Promise.allSettled([ending])
  }

  /** After an `ExpiredError` the server may still be at work. */
  #failure(cause: unknown): PleachError {
    const message = this.masked(`MCP server "${this.name}" failed: ${causeOf(cause)}`)
    const isTimeout = cause instanceof mcp.SdkError && cause.code === mcp.SdkErrorCode.RequestTimeout
    return new PleachError(isTimeout ? 'ExpiredError' : 'AgentError', message)
  }

  #write(text: string): void {
    this.#log = (this.#log + text).slice(-logLength)
  }

  #tell(state = this.state): void {
    this.state = state
    for (const listener of this.listeners) listener()
  }
}

async function leave({ client, transport }: Connection): Promise<void> {
  // Telling it is a courtesy, and it may be gone.
  if (transport instanceof mcp.StreamableHTTPClientTransport)
    await Promise.race([Promise.allSettled([transport.terminateSession()]), sleep(farewellMs, null, { ref: false })])
  // A client lets go of a transport whose process has exited, though its children may not have.
  await Promise.all([client.close(), transport.close()])
}
