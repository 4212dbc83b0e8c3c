import * as acp from '@agentclientprotocol/sdk'
import { isEqual, omitBy } from 'es-toolkit'
import type { AgentOffer } from '../../../shared/contract/agents.ts'
import { withOuterPath } from '../../git/project-folders.ts'
import type { Routing } from '../../processes/route.ts'
import { textOf } from '../mcp/content.ts'
import { longestOutput } from '../output.ts'
import { adapt, withBudget, type Adaptation } from './adaptations.ts'
import { connectAgent, type AgentConnection } from './connection.ts'
import { CurrentTurn, type AcpTurn } from './current-turn.ts'
import { Leftovers } from './leftovers.ts'
import { lend, type LentServer } from './lent-server.ts'
import { lentTools } from './lent-tools.ts'
import { mcpServersFor } from './mcp-servers.ts'
import { commandsOf, SessionOptions } from './options.ts'
import { onPermission } from './permissions.ts'
import { onForm } from './questions.ts'
import { openSession } from './session.ts'
import { showUpdate } from './show-update.ts'

/** These differ from one terminal or command to the next, and are no reason to start an agent again. */
const incidental =
  /^(_|SHLVL|(OLD)?PWD|COLUMNS|LINES|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|(I?TERM|TMUX|KITTY|WEZTERM|WT|VSCODE|STARSHIP)(_.*)?)$/

/** All that an agent is told only when it starts. */
function termsOf({ job, root, cwd, env, mcp }: AcpTurn, hasShell: boolean): unknown {
  const asks =
    job.agent.id === 'opencode' ? [job.mustAsk, job.mode === 'plan'] : job.agent.id === 'claude' && mcp?.withheld
  const tools = lentTools(job, hasShell).map(({ name }) => name)
  return [job.agent, root, cwd, omitBy(env, (_, name) => incidental.test(name)), tools, asks, job.budget?.cap]
}

/** Another agent's process and session, which go on from one turn of a branch to the next. */
export class LivingAgent {
  readonly current = new CurrentTurn()
  connection!: AgentConnection
  adapted!: Adaptation
  leftovers!: Leftovers
  #terms: unknown
  #lent!: LentServer
  #servers: readonly acp.McpServer[] = []
  #session: { readonly id: string; readonly options: SessionOptions } | null = null
  #commands: AgentOffer['commands'] = []
  #heardAt = 0
  /** What it has said since its last turn, as when a command in the background has ended. */
  #unheard = ''
  #owed = ''
  #todos: acp.PlanEntry[] = []
  #isCostKnown = false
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
      living.leftovers = new Leftovers(living.connection.pid)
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
    const { job, reply, spending } = turn
    const resumed = (job.resume && this.#session?.id === job.resume.sessionId) || (await this.#open(turn))
    const { id, options } = this.#session!
    spending.total = resumed ? (job.resume?.dollars ?? 0) : 0
    const unheard = this.#unheard.trim()
    this.#unheard = ''
    if (unheard && resumed) reply.notice(`After its last turn, ${job.agent.name} said: ${unheard}`)
    const lapse = await options.apply(job)
    if (lapse) reply.notice(lapse)
    return { sessionId: id, resumed }
  }

  /** Tells the host of the session, which from then on counts as having seen this turn, but for what it is `owed`. */
  report(turn: AcpTurn, owed: string): void {
    this.#owed = owed
    this.#reportSession(turn)
    this.#reportOffer({})
  }

  /** Once, since a change of the cap starts another. */
  warnOfNoCost({ job, reply, spending }: AcpTurn): void {
    if (!this.#isCostKnown && !spending.hasReported)
      reply.notice(`${job.agent.name} reports no cost, so the spending cap does not count its turns.`)
    this.#isCostKnown = true
  }

  end(): Promise<void> {
    return (this.#ending ??= this.connection.end().finally(() => this.#lent.close()))
  }

  async #open(turn: AcpTurn): Promise<boolean> {
    const { job, cwd, reply } = turn
    const { agent, greeting } = this.connection
    const rewound = this.#session
    this.#session = null
    this.#todos = []
    if (rewound && greeting.agentCapabilities?.sessionCapabilities?.close)
      await agent.request(acp.methods.agent.session.close, { sessionId: rewound.id })
    const servers = mcpServersFor(turn)
    this.#servers = servers
    const place = { cwd, mcpServers: [...servers, ...this.adapted.servers], _meta: withBudget(this.adapted.meta, job) }
    const session = await openSession(this.connection, place, job.resume?.sessionId ?? null, () => this.#heardAt)
    if (job.resume && !session.resumed)
      reply.notice(`${job.agent.name} could not resume its session, so it was given a recap.`)
    await this.leftovers.takeStock(turn.host)
    this.#session = { id: session.sessionId, options: new SessionOptions(agent, job.agent, session) }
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
      .onRequest(acp.methods.client.elicitation.create, ({ params, signal }) =>
        this.current.turn ? this.current.serve(signal, (turn) => onForm(turn, params)) : { action: 'cancel' },
      )
  }

  #onUpdate({ sessionId, update }: acp.SessionNotification): void {
    const session = this.#session
    const { turn } = this.current
    this.#heardAt = Date.now()
    // They may come before the session's own id does.
    if (update.sessionUpdate === 'available_commands_update' && (session?.id ?? sessionId) === sessionId) {
      this.#commands = commandsOf(update)
      return this.#reportOffer({})
    }
    if (session?.id !== sessionId) return
    if (update.sessionUpdate === 'current_mode_update' || update.sessionUpdate === 'config_option_update')
      return this.#reportOffer(session.options.follow(update))
    if (turn && update.sessionUpdate === 'usage_update') {
      if (turn.spending.report(update)) this.#reportSession(turn)
    } else if (turn && update.sessionUpdate === 'plan') {
      // Claude Code repeats its to-do list with every prompt.
      if (!isEqual(update.entries, this.#todos)) showUpdate(turn, update, this.#lent)
      this.#todos = update.entries
    } else if (turn) showUpdate(turn, update, this.#lent)
    else if (update.sessionUpdate === 'agent_message_chunk')
      this.#unheard = (this.#unheard + textOf(update.content)).slice(-longestOutput)
  }

  #reportSession({ host, spending }: AcpTurn): void {
    if (!this.#session) return
    host.acpSession({
      id: this.#session.id,
      dollars: spending.total,
      owed: this.#owed,
      model: this.#session.options.model,
    })
  }

  #reportOffer(changed: Record<string, string>): void {
    if (!this.#session) return
    this.current.turn?.host.agentOffers({ options: this.#session.options.list(), commands: this.#commands }, changed)
  }
}
