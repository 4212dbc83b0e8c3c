import type { Server } from '../agents/mcp/server.ts'
import type { RouteRequest, TurnHost } from '../agents/turn.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Route } from '../processes/route.ts'
import type { Seen } from '../sandbox/monitor/ledger.ts'
import type { LateCall } from '../sandbox/resident.ts'
import { unseen, type Watch } from '../sandbox/watch.ts'
import type { Variables } from '../system/environment.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import { isWithin } from '../system/paths.ts'
import { gitFoldersOf } from '../sandbox/plan-layout.ts'
import { RunsLater } from '../sandbox/runs-later.ts'
import { isInToolFolder } from '../snapshots/scanner/rebuildable.ts'
import { AgentCommands, type Command } from './agent-commands.ts'
import { beginLateWrite, takeAppended } from './late-writes.ts'
import type { Message } from './message.ts'
import type { Uses } from './needs.ts'
import { ServerWrites } from './server-writes.ts'

interface WatchedTurn {
  readonly commit: CommitRecord
  readonly message: Message
  readonly workspace: Workspace
  readonly env: Variables
  /** Aborted once the turn has ended. */
  readonly signal: AbortSignal
}

/** Each remembers what git's config said. */
const finders = new WeakMap<Workspace, RunsLater>()

/** Gives each call of one turn its way to run commands: in the sandbox, or outside and observed. */
export class Watches {
  readonly #needs: Uses<'db' | 'home' | 'approvals' | 'sandboxes'>
  readonly #turn: WatchedTurn
  readonly #open = new Map<string, Promise<Watch | null>>()
  readonly #commands: AgentCommands
  #served: ServerWrites | undefined

  constructor(needs: Uses<'db' | 'home' | 'approvals' | 'sandboxes'>, turn: WatchedTurn) {
    this.#needs = needs
    this.#turn = turn
    const { directory } = turn.workspace.record
    this.#commands = new AgentCommands({
      confine: (latest, within) => this.#confine(latest, within),
      observe: ({ line, env }, within) => needs.sandboxes.observe(directory, line, env, within),
    })
  }

  get calls(): Pick<TurnHost, 'sandboxReady' | 'guardsOn' | 'route' | 'realPid' | 'pidsOf' | 'remarks'> {
    const { message, workspace, env } = this.#turn
    return {
      sandboxReady: async () => message.approve === 'auto' && this.#needs.sandboxes.of(workspace.record).ready(env),
      guardsOn: (paths) => this.#guardsOn(paths),
      route: (callId, request) => this.#route(callId, request),
      realPid: async (callId, inner) => (await this.#watchOf(callId))?.realPid(inner),
      pidsOf: async (callId) => (await (await this.#watchOf(callId))?.pids?.()) ?? [],
      remarks: async (callId) => (await this.#watchOf(callId))?.remarks() ?? [],
    }
  }

  /** Runs a call of an MCP server as part of the write that is open. */
  async served<Result>(
    writeId: string,
    server: Server,
    signal: AbortSignal,
    call: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const agent = this.#open.get(writeId)
    if (!agent && !this.#turn.message.runner.model)
      throw new Error('Not run, since no turn is running to back up what it writes.')
    const served = (this.#served ??= new ServerWrites(this.#needs, this.#turn.workspace.record))
    return served.run(server, (await agent)?.route.tag, signal, call)
  }

  /** Ends a call's watch, or that of the one call that is still open. */
  async close(callId = [...this.#open.keys()].at(-1) ?? ''): Promise<Seen> {
    const opening = this.#open.get(callId)
    this.#open.delete(callId)
    const closing = this.#served?.close(this.#turn.env.GIT_TRACE2_EVENT)
    this.#served = undefined
    const served = await closing
    if (served && !opening) return served
    // A watch that never opened has told its own caller why, and nothing has run.
    const watch = await opening?.catch(() => 'failed' as const)
    if (watch === 'failed') return { written: { paths: [], trees: [], shared: [] }, git: [] }
    const { git, missed } = await this.#commands.close()
    const seen = (await watch?.close()) ?? unseen
    return { ...seen, written: missed ? null : seen.written, git: [...seen.git, ...git] }
  }

  #watchOf(callId: string): Promise<Watch | null> | undefined {
    return this.#open.get(callId) ?? this.#commands.watchOf(callId)
  }

  async #guardsOn(paths: readonly string[]): ReturnType<TurnHost['guardsOn']> {
    const { workspace, env } = this.#turn
    const root = workspace.record.directory
    const covers = (place: string): boolean => paths.some((path) => isWithin(place, path))
    const finder = finders.get(workspace) ?? new RunsLater(root)
    finders.set(workspace, finder)
    const unsaved = await (await workspace.tracker()).irreplaceable()
    return {
      runsLater: (await finder.find(gitFoldersOf(root), env)).some(covers),
      unsaved:
        unsaved.some((path) => covers(`${root}/${path}`)) ||
        paths.some((path) => isInToolFolder(path.slice(root.length))),
    }
  }

  async #route(callId: string, request: RouteRequest): Promise<Route | null> {
    if (request.within !== undefined) {
      const agent = await this.#open.get(request.within)
      return (await this.#commands.open({ ...request, callId }, agent?.route.tag))?.route ?? null
    }
    const opening = request.sandboxed ? this.#confine(() => ({ ...request, callId })) : this.#observe(request)
    this.#open.set(callId, opening)
    return (await opening)?.route ?? null
  }

  #observe({ line, env, isResident }: RouteRequest): Promise<Watch | null> {
    const { sandboxes } = this.#needs
    const { commit, workspace } = this.#turn
    const { directory } = workspace.record
    if (!isResident) return sandboxes.observe(directory, line, env)
    return sandboxes.observeResident(commit.branchId, directory, { line, env, ...this.#lateCall })
  }

  get #lateCall(): LateCall {
    const { commit, workspace } = this.#turn
    return {
      beginLateWrite: () => beginLateWrite(this.#needs, workspace, commit.id),
      takeAppended: (paths) => takeAppended(this.#needs, workspace, commit.id, paths),
    }
  }

  async #confine(latest: () => Command, within?: number): Promise<Watch> {
    const { env } = latest()
    const { db, approvals, sandboxes } = this.#needs
    const { commit, message, workspace, signal } = this.#turn
    // Before it runs, since not all that it writes among the dependencies is seen.
    db.projects.noteAgentsWrite(workspace.record.projectId)
    // A repository that cannot be read is reported with the turn, and then none of its refs may change.
    const state = await workspace.gitState().catch(() => null)
    return sandboxes.of(workspace.record).open({
      env,
      get line() {
        return latest().line
      },
      within,
      ownerId: commit.id,
      trace: (state && env.GIT_TRACE2_EVENT) ?? null,
      busyRefs: Object.keys(state?.elsewhere ?? {}),
      ...this.#lateCall,
      async judgeHost(host) {
        if (approvals.allowsHost(commit.sessionId, host)) return null
        if (signal.aborted)
          return `A process that was left running tried to reach ${host}, and no turn was there to ask the user.`
        const { callId, line } = latest()
        return approvals.seek(
          message,
          commit,
          { callId, tool: 'shell', kind: 'host', title: line, detail: host },
          signal,
        )
      },
    })
  }
}
