import { isEqual } from 'es-toolkit'
import { LRUCache } from 'lru-cache'
import type { AgentOffer } from '../../../shared/contract/agents.ts'
import type { Db } from '../../db/database.ts'
import { ownedByHost } from '../../processes/owner.ts'
import type { Variables } from '../../system/environment.ts'
import type { Events } from '../../system/events.ts'
import type { AcpAgent } from '../turn.ts'

const remembered = { max: 200 }

/** What other agents offer: as a branch's own last told it, or else as one that was started only to ask. */
export class Offers {
  readonly #db: Db
  readonly #events: Events
  readonly #told = new LRUCache<string, { agent: string; offer: AgentOffer }>(remembered)
  readonly #asked = new LRUCache<string, Promise<AgentOffer>>({ ...remembered, ttl: 60 * 60_000 })

  constructor(db: Db, events: Events) {
    this.#db = db
    this.#events = events
  }

  learn(branchId: string, agent: string, offer: AgentOffer): void {
    if (isEqual(this.#told.get(branchId), { agent, offer })) return
    this.#told.set(branchId, { agent, offer })
    this.#events.emit('offer.changed', this.#db.sessions.projectIdOf(this.#db.branches.get(branchId)), { branchId })
  }

  /** With the branch's own choices as the current ones. */
  async of(branchId: string, agent: AcpAgent, env: Variables, signal: AbortSignal): Promise<AgentOffer> {
    const { model } = this.#choices(branchId, agent)
    const told = this.#told.get(branchId)
    // The efforts and other options depend on the model.
    const fits = !model || told?.offer.options.some(({ id, current }) => id === 'model' && current === model)
    const offer = told?.agent === agent.id && fits ? told.offer : await this.#ask(branchId, agent, model, env, signal)
    const chosen = this.#choices(branchId, agent)
    const options = offer.options.map((option) => {
      const kept = chosen[option.id]
      const isValid = option.id === 'model' || option.choices.some(({ id }) => id === kept)
      return kept && isValid ? { ...option, current: kept } : option
    })
    return { ...offer, options }
  }

  #choices(branchId: string, agent: AcpAgent): Partial<Record<string, string>> {
    const { agentOptions, mode } = this.#db.branches.get(branchId)
    return { ...agentOptions?.[agent.id], mode: mode ?? undefined }
  }

  #ask(
    branchId: string,
    agent: AcpAgent,
    model: string | undefined,
    env: Variables,
    signal: AbortSignal,
  ): Promise<AgentOffer> {
    const db = this.#db
    const session = db.sessions.get(db.branches.get(branchId).sessionId)
    const { directory, status } = db.workspaces.get(session.workspaceId)
    // An agent runs a project's hooks as it starts, and the user has only looked at this one so far.
    const root = db.projects.get(session.projectId).trusted && status === 'ready' ? directory : null
    const key = JSON.stringify([agent, root && session.projectId, model])
    const known = this.#asked.get(key)
    if (known) return known
    const asking = import('../acp/ask-offer.ts').then(({ askOffer }) =>
      askOffer(
        { agent, env, owner: ownedByHost(db) },
        { root, model, onSession: (id) => db.agentSessions.add(id) },
        signal,
      ),
    )
    this.#asked.set(key, asking)
    // Its callers are told why. The next may find it installed, or signed in.
    asking.catch(() => this.#asked.delete(key))
    return asking
  }
}
