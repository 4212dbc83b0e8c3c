import type { SpawnInput, Started, TurnInput } from '../../../shared/contract/turns.ts'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { TurnResult } from '../../../shared/sessions.ts'
import type { Role } from '../../db/branches.ts'
import type { TeamCalls } from '../../agents/turn.ts'
import { reportOnCheck } from '../../checks/report.ts'
import { discard } from '../../operations/kinds/discard.ts'
import { onlyPlans, type Message } from '../message.ts'
import type { TurnNeeds } from '../needs.ts'
import { newsOf, remembers } from '../news.ts'
import { isSteered, stricter, unlessSteered } from '../steering.ts'
import type { Waits } from '../waits.ts'
import { newAgentName } from './newcomers.ts'
import { findSubAgent } from './relatives.ts'
import { diffOf, reportOn } from './reports.ts'

interface Messenger {
  spawn(input: SpawnInput, origin: { lead: Message; role?: Role }): Promise<Started>
  send(input: TurnInput, lead: Message): Promise<Started>
  wait(id: string): Promise<TurnResult>
}

/** A sub-agent's work for a model, until its report has been handed over. */
interface Errand {
  readonly branchId: string
  readonly leadId: string
  /** The lead's turn that gave it. */
  commitId: string | null
  /** The task, or its latest follow-up. */
  messageId: string
  /** How many calls wait for the report. With none, it becomes the lead's news. */
  listeners: number
  readonly report: PromiseWithResolvers<string>
  readonly dropped: AbortController
}

/** The sub-agents that models have at work, and what a model can do with its own. */
export class Team {
  readonly #needs: TurnNeeds
  readonly #turns: Messenger
  readonly #errands = new Set<Errand>()
  readonly #leaders = new WeakSet<Message>()

  constructor(needs: TurnNeeds, turns: Messenger) {
    this.#needs = needs
    this.#turns = turns
  }

  /** `signal` aborts when the lead's turn ends. */
  callsFor(lead: Message, signal: AbortSignal, waits: Waits): TeamCalls {
    const needs = this.#needs
    const { db } = needs
    const leadId = lead.input.branchId
    const ask = { env: lead.runner.env, signal }
    return {
      newAgentName: (id) => newAgentName(needs, lead, id),
      spawnAgent: async ({ callId, prompt, label, agent = lead.runner.agent, model, role, background }) => {
        const own = agent === lead.runner.agent ? lead.runner.model : null
        const chosen = { agent, model: model ?? own?.id, effort: model ? undefined : (own?.effort ?? undefined) }
        const started = await this.#turns.spawn({ ...this.#inputFrom(lead, prompt), ...chosen, label }, { lead, role })
        return this.#follow(lead, started, background, waits.signalOf(callId))
      },
      messageAgent: async ({ callId, branch, prompt, background }) => {
        const { id, label, status, approve } = findSubAgent(db, leadId, branch, 'direct')
        if (status === 'discarded')
          throw new PleachError('RefusedError', `${label} is discarded, and only the user can restore it.`)
        const to = { branchId: id, steer: true, approve: stricter(lead.approve, approve ?? lead.approve) }
        const started = await this.#turns.send({ ...this.#inputFrom(lead, prompt), ...to }, lead)
        return this.#follow(lead, started, background, waits.signalOf(callId))
      },
      agentDiff: async (branch, path) =>
        diffOf(needs, findSubAgent(db, leadId, branch, 'read'), path ?? undefined, ask),
      async checkAgent(branch, callId) {
        const { id } = findSubAgent(db, leadId, branch, 'read')
        return (
          (await reportOnCheck(needs, id, { ...ask, signal: waits.signalOf(callId) })) ??
          'The project has no check command.'
        )
      },
      discardAgent: async (branch) => {
        const { id, label, status } = findSubAgent(db, leadId, branch, 'direct')
        if (status === 'merged') throw new PleachError('RefusedError', `${label} is merged already.`)
        for (const errand of this.#of(leadId))
          if (errand.branchId === id) this.#end(errand, `${label} was discarded.`, false)
        await discard(needs, id, { byModel: true })
        return `Discarded ${label}. Its work is saved, and the user can restore it.`
      },
      awaitReports: async () => {
        // Another agent hears any other news with the user's next message.
        if (!lead.runner.model && this.#of(leadId).length === 0 && !this.#leaders.has(lead)) return false
        // The model is called again only with something new to read, since providers refuse to go on from its own reply.
        while (newsOf(db, leadId).length === 0) {
          const errands = this.#of(leadId).filter(({ commitId }) => remembers(db, db.branches.get(leadId), commitId))
          if (errands.length === 0) return false
          if (signal.aborted || isSteered(db, leadId)) break
          await this.#wait(leadId, errands, signal)
        }
        return true
      },
    }
  }

  /** Stops the sub-agents that work for a branch's model. */
  stop(leadId: string): void {
    const { db, locks, background } = this.#needs
    for (const errand of this.#of(leadId)) {
      const { id, label, name } = db.branches.get(errand.branchId)
      this.#end(errand, `Sub-agent "${label}" was stopped with your turn. Its branch, ${name}, has what it did so far.`)
      background(`Stopping ${label}`, locks.stop(id))
    }
  }

  #of(leadId: string): Errand[] {
    return [...this.#errands].filter((errand) => errand.leadId === leadId)
  }

  /** Only the circumstances pass on: how the lead itself was started says nothing of its sub-agents. */
  #inputFrom(lead: Message, prompt: string): TurnInput {
    const { branchId, unattended, subfolder, env, caller } = lead.input
    const plan = onlyPlans(this.#needs.db, lead) || undefined
    return { branchId, unattended, subfolder, env, caller, approve: lead.approve, plan, prompt, images: [] }
  }

  /** Answers with the report, unless that is to come as news. */
  async #follow(
    lead: Message,
    { id, branch }: Started,
    background: boolean | undefined,
    signal: AbortSignal,
  ): Promise<string> {
    const { db } = this.#needs
    const leadId = lead.input.branchId
    this.#leaders.add(lead)
    let errand = this.#of(leadId).find(({ branchId }) => branchId === branch.id)
    const leading = db.branches.get(leadId)
    if (errand) {
      errand.messageId = id
      if (!remembers(db, leading, errand.commitId)) errand.commitId = leading.headId
    } else {
      const state = { listeners: 0, report: Promise.withResolvers<string>(), dropped: new AbortController() }
      errand = { ...state, branchId: branch.id, leadId, commitId: leading.headId, messageId: id }
      this.#errands.add(errand)
      db.branches.update(branch.id, { reportsTo: leadId }, { quiet: true })
      this.#needs.background(`The report of ${branch.label}`, this.#see(errand, lead))
    }
    if (lead.stop.signal.aborted) this.stop(leadId)
    if (!background) {
      errand.listeners++
      await unlessSteered(this.#needs, leadId, signal, errand.report.promise)
      errand.listeners--
      if (!this.#errands.has(errand)) return errand.report.promise
    }
    return `Sub-agent "${branch.label}" is at work on ${branch.name}. Its report will come as a message. Go on with other work, or end your reply to wait for it.`
  }

  async #wait(leadId: string, errands: readonly Errand[], signal: AbortSignal): Promise<void> {
    const { db } = this.#needs
    const labels = errands.map(({ branchId }) => db.branches.get(branchId).label)
    db.branches.update(leadId, { statusText: `Waiting for ${labels.join(', ')}` })
    await unlessSteered(this.#needs, leadId, signal, Promise.race(errands.map(({ report }) => report.promise)))
    db.branches.update(leadId, { statusText: null })
  }

  /** One report covers a task and the follow-ups that came before it was done. */
  async #see(errand: Errand, lead: Message): Promise<void> {
    const { db, leaving } = this.#needs
    const ask = { env: lead.runner.env, signal: AbortSignal.any([errand.dropped.signal, leaving]) }
    const { label } = db.branches.get(errand.branchId)
    while (this.#errands.has(errand)) {
      const { messageId } = errand
      const isCurrent = (): boolean => this.#errands.has(errand) && errand.messageId === messageId
      const report = await this.#turns
        .wait(messageId)
        .then((result) => (isCurrent() ? reportOn(this.#needs, db.branches.get(errand.branchId), result, ask) : ''))
        .catch((error: unknown) => `Sub-agent "${label}" has no report. ${messageOf(error)}`)
      if (isCurrent()) this.#end(errand, report)
    }
  }

  #end(errand: Errand, report: string, isNews = errand.listeners === 0): void {
    const { db } = this.#needs
    this.#errands.delete(errand)
    errand.dropped.abort()
    errand.report.resolve(report)
    // The session may be gone.
    if (!db.branches.find(errand.leadId)) return
    db.transaction(() => {
      db.branches.update(errand.branchId, { reportsTo: null }, { quiet: true })
      if (isNews) db.branches.addReport(errand.leadId, report, errand.commitId)
    })
  }
}
