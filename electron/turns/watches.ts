import type { RouteRequest, TurnHost } from '../agents/turn.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Route } from '../processes/route.ts'
import type { Seen } from '../sandbox/monitor/ledger.ts'
import { unseen, type Watch } from '../sandbox/watch.ts'
import type { Variables } from '../system/environment.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import { beginLateWrite } from './late-writes.ts'
import type { Message } from './message.ts'
import type { Uses } from './needs.ts'

interface WatchedTurn {
  readonly commit: CommitRecord
  readonly message: Message
  readonly workspace: Workspace
  readonly env: Variables
  /** Aborted once the turn has ended. */
  readonly signal: AbortSignal
}

/** Gives each call of one turn its way to run commands: in the sandbox, or outside and observed. */
export class Watches {
  readonly #needs: Uses<'db' | 'approvals' | 'sandboxes'>
  readonly #turn: WatchedTurn
  readonly #open = new Map<string, Promise<Watch | null>>()

  constructor(needs: Uses<'db' | 'approvals' | 'sandboxes'>, turn: WatchedTurn) {
    this.#needs = needs
    this.#turn = turn
  }

  get calls(): Pick<TurnHost, 'sandboxReady' | 'route' | 'realPid' | 'remarks'> {
    const { message, workspace, env } = this.#turn
    return {
      sandboxReady: async () => message.approve === 'auto' && this.#needs.sandboxes.of(workspace.record).ready(env),
      route: (callId, request) => this.#route(callId, request),
      realPid: async (callId, inner) => (await this.#open.get(callId))?.realPid(inner),
      remarks: async (callId) => (await this.#open.get(callId))?.remarks() ?? [],
    }
  }

  /** Ends a call's watch, or that of the one call that is still open. */
  async close(callId = [...this.#open.keys()].at(-1) ?? ''): Promise<Seen> {
    const opening = this.#open.get(callId)
    this.#open.delete(callId)
    // A watch that never opened has told its own caller why, and nothing has run.
    const watch = await opening?.catch(() => 'failed' as const)
    if (watch === 'failed') return { written: { paths: [], trees: [], shared: [] }, git: [] }
    return (await watch?.close()) ?? unseen
  }

  async #route(callId: string, request: RouteRequest): Promise<Route | null> {
    const { directory } = this.#turn.workspace.record
    const opening = request.sandboxed
      ? this.#confine(callId, request)
      : this.#needs.sandboxes.observe(directory, request.line, request.env)
    this.#open.set(callId, opening)
    return (await opening)?.route ?? null
  }

  async #confine(callId: string, { line, env }: RouteRequest): Promise<Watch> {
    const { approvals, sandboxes } = this.#needs
    const { commit, message, workspace, signal } = this.#turn
    // A repository that cannot be read is reported with the turn, and then none of its refs may change.
    const state = await workspace.gitState().catch(() => null)
    return sandboxes.of(workspace.record).open({
      env,
      line,
      ownerId: commit.id,
      trace: (state && env.GIT_TRACE2_EVENT) ?? null,
      busyRefs: Object.keys(state?.elsewhere ?? {}),
      beginLateWrite: () => beginLateWrite(this.#needs, workspace, commit.id),
      async judgeHost(host) {
        if (approvals.allowsHost(commit.sessionId, host)) return null
        if (signal.aborted)
          return `A process that was left running tried to reach ${host}, and no turn was there to ask the user.`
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
