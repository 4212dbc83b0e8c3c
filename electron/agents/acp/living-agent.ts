import { resolve } from 'node:path'
import * as acp from '@agentclientprotocol/sdk'
import { attempt, compact, isEqual, omitBy } from 'es-toolkit'
import { noUsage } from '../../../shared/usage.ts'
import { withOuterPath } from '../../git/project-folders.ts'
import type { Routing } from '../../processes/route.ts'
import { realPathOf, workspacePath } from '../builtin/tools/paths.ts'
import { adapt, type Adaptation } from './adaptations.ts'
import { connectAgent, type AgentConnection } from './connection.ts'
import { CurrentTurn, type AcpTurn } from './current-turn.ts'
import { lend, type LentServer } from './lent-server.ts'
import { lentTools } from './lent-tools.ts'
import { mcpServersFor } from './mcp-servers.ts'
import { onPermission } from './permissions.ts'
import { chooseMode, modesOf, openSession, type Modes } from './session.ts'
import { writtenBy } from './updates.ts'

/** These differ from one terminal or command to the next, and are no reason to start an agent again. */
const incidental =
  /^(_|SHLVL|(OLD)?PWD|COLUMNS|LINES|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|(I?TERM|TMUX|KITTY|WEZTERM|WT|VSCODE|STARSHIP)(_.*)?)$/

/** All that an agent is told only when it starts. */
function termsOf({ job, root, cwd, env }: AcpTurn, hasShell: boolean): unknown {
  const asks = job.agent.id === 'opencode' && [job.mustAsk, job.mode === 'plan']
  const tools = lentTools(job, hasShell).map(({ name }) => name)
  return [job.agent, root, cwd, omitBy(env, (_, name) => incidental.test(name)), tools, asks]
}

/** Another agent's process and session, which go on from one turn of a branch to the next. */
export class LivingAgent {
  readonly current = new CurrentTurn()
  connection!: AgentConnection
  adapted!: Adaptation
  #terms: unknown
  #lent!: LentServer
  #servers: readonly acp.McpServer[] = []
  #session: { readonly id: string; modes: Modes } | null = null
  #ending: Promise<void> | undefined

  static async start(
    turn: AcpTurn,
    hasShell: boolean,
    routing: Routing | undefined,
    signal: AbortSignal,
  ): Promise<LivingAgent> {
    const { job, root, cwd, env, host } = turn
    const living = new LivingAgent()
    living.#terms = termsOf(turn, hasShell)
    const lent = (living.#lent = await lend(lentTools(job, hasShell), living.current))
    try {
      const adapted = (living.adapted = await adapt(turn, lent))
      const agent = { ...job.agent, command: [...job.agent.command, ...adapted.args] }
      // Its commands keep the whole PATH. Its own `node`, `git` or `rg` must not be one that they wrote.
      const own = hasShell ? withOuterPath(env, cwd, root) : env
      const launch = { agent, root, cwd, env: { ...own, ...adapted.env }, owner: host, routing }
      living.connection = await connectAgent(launch, living.#client(), signal)
    } catch (error) {
      await lent.close()
      throw error
    }
    return living
  }

  get hasSession(): boolean {
    return this.#session !== null && !this.connection.closed.aborted
  }

  /** Whether it can take this turn as it was started. */
  fits(turn: AcpTurn, hasShell: boolean): boolean {
    if (!this.hasSession || !isEqual(this.#terms, termsOf(turn, hasShell))) return false
    return isEqual(this.#servers, mcpServersFor(turn))
  }

  /** Goes on with the branch's session, or starts one where that was rewound or lost. */
  async prepare(turn: AcpTurn): Promise<{ sessionId: string; resumed: boolean }> {
    const { resume, mode, agent } = turn.job
    const resumed = (resume && this.#session?.id === resume.sessionId) || (await this.#open(turn))
    const session = this.#session!
    session.modes = await chooseMode(this.connection.agent, session.id, session.modes, [mode, agent.askingMode])
    return { sessionId: session.id, resumed }
  }

  /** Tells the host of the session, which from then on counts as having seen this turn. */
  report(): void {
    if (!this.#session) return
    const { id, modes } = this.#session
    this.current.turn?.host.acpSession({ id, mode: modes.current, modes: modes.offered })
  }

  end(): Promise<void> {
    return (this.#ending ??= this.connection.end().finally(() => this.#lent.close()))
  }

  async #open(turn: AcpTurn): Promise<boolean> {
    const { job, cwd, reply } = turn
    const { agent, greeting } = this.connection
    const rewound = this.#session
    this.#session = null
    if (rewound && greeting.agentCapabilities?.sessionCapabilities?.close)
      await agent.request(acp.methods.agent.session.close, { sessionId: rewound.id })
    const servers = mcpServersFor(turn)
    this.#servers = servers
    const place = { cwd, mcpServers: [...servers, ...this.adapted.servers], _meta: this.adapted.meta }
    const session = await openSession(this.connection, place, job.resume?.sessionId ?? null)
    if (job.resume && !session.resumed)
      reply.notice(`${job.agent.name} could not resume its session, so it was given a recap.`)
    this.#session = { id: session.sessionId, modes: modesOf(session) }
    return session.resumed
  }

  #client(): acp.ClientApp {
    return acp
      .client({ name: 'pleach' })
      .onNotification(acp.methods.client.session.update, ({ params }) => this.#onUpdate(params))
      .onRequest(acp.methods.client.session.requestPermission, ({ params, signal }) =>
        this.current.turn
          ? this.current.serve(signal, (turn) => onPermission(turn, params))
          : { outcome: { outcome: 'cancelled' } },
      )
  }

  #onUpdate({ sessionId, update }: acp.SessionNotification): void {
    const session = this.#session
    if (session?.id !== sessionId) return
    if (update.sessionUpdate === 'current_mode_update') {
      session.modes = { ...session.modes, current: update.currentModeId }
      return this.report()
    }
    if (update.sessionUpdate === 'config_option_update' && session.modes.optionId !== null) {
      session.modes = modesOf(update)
      return this.report()
    }
    if (this.current.turn) show(this.current.turn, update, this.#lent)
  }
}

function show(turn: AcpTurn, update: acp.SessionUpdate, lent: LentServer): void {
  const { reply, host } = turn
  switch (update.sessionUpdate) {
    case 'agent_message_chunk':
      return reply.chunk('text', update)
    case 'agent_thought_chunk':
      return reply.chunk('reasoning', update)
    case 'tool_call':
    case 'tool_call_update':
      if (lent.isEcho(update)) turn.echoes.add(update.toolCallId)
      return turn.echoes.has(update.toolCallId) ? undefined : reportWrites(turn, writtenBy(reply.call(update)))
    case 'plan':
      return reply.plan(update)
    case 'notice':
      return reply.notice(compact([update.title, update.description]).join('\n'))
    case 'usage_update':
      return host.usage(noUsage, { tokens: update.used, window: update.size })
    default:
    // The rest are echoes of the prompt, slash commands, titles, or need a capability that Pleach does not claim.
  }
}

function reportWrites({ host, root, cwd }: AcpTurn, paths: readonly string[]): void {
  // A path that cannot be followed is no evidence.
  const real = paths.flatMap((path) => attempt(() => realPathOf(resolve(cwd, path)))[1] ?? [])
  if (real.length > 0)
    host.wrote(
      'turn',
      real.map((path) => workspacePath(root, path)),
    )
}
