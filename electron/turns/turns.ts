import { LRUCache } from 'lru-cache'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { SpawnInput, Started, TurnInput } from '../../shared/contract/turns.ts'
import { PleachError } from '../../shared/errors.ts'
import type { TurnResult } from '../../shared/sessions.ts'
import type { Role } from '../db/branches.ts'
import { choicesOf, touchSession } from '../graph/sessions.ts'
import { toBranch } from '../graph/views.ts'
import { newId } from '../system/ids.ts'
import { Locks } from '../system/locks.ts'
import { ownTurn } from '../system/own-turn.ts'
import { answer } from './answer.ts'
import { branchOffSubAgent } from './branching-off.ts'
import { endMessage, toTurnResult } from './end-message.ts'
import { mergeWhenClean } from './merging.ts'
import type { Message } from './message.ts'
import type { TurnNeeds } from './needs.ts'
import { Places } from './places.ts'
import { chooseRunner, titleOf, type Runner } from './runner.ts'
import { join } from './steering.ts'
import { Team } from './team/team.ts'
import { warmUp } from './warm-up.ts'

/** Whether a sub-agent's merge comes before its result, after it, or not by itself. */
type Merging = 'first' | 'later' | 'never'

const rememberedResults = 1000

/** The messages that are queued or being answered. */
export class Turns {
  readonly #needs: TurnNeeds
  readonly #messages = new Map<string, Message>()
  /** By the id that `send` gave, for a caller who asks after the end. Null for a message that was taken back. */
  readonly #results = new LRUCache<string, Promise<TurnResult | null>>({ max: rememberedResults })
  readonly #arrivals = new Locks()
  readonly #places = new Places()
  readonly #team: Team

  constructor(needs: TurnNeeds) {
    this.#needs = needs
    this.#team = new Team(needs, this)
  }

  get count(): number {
    return this.#messages.size
  }

  async send(input: TurnInput, lead?: Message): Promise<Started> {
    const { db, files } = this.#needs
    const { workspaceId, label } = db.branches.get(input.branchId)
    if (this.#callersOf(input).some((caller) => db.branches.get(caller.input.branchId).workspaceId === workspaceId)) {
      throw new PleachError(
        'BusyError',
        `Cannot start a turn on ${label} from inside a turn in the same workspace: each would wait for the other. Run the command directly, or use \`pleach spawn\`.`,
      )
    }
    // Preparing takes a varying time, and messages must queue in the order that they came.
    return this.#arrivals.run(input.branchId, async () => {
      const runner = await chooseRunner(this.#needs, input)
      if (runner.command === null) warmUp(this.#needs, db.branches.get(input.branchId), runner)
      await files.ensureRoot(input.branchId)
      return this.#enqueue(input, runner, 'never', lead)
    })
  }

  async spawn(
    input: SpawnInput,
    { lead, groupId, role }: { lead?: Message; groupId?: string; role?: Role } = {},
  ): Promise<Started> {
    const runner = await chooseRunner(this.#needs, input)
    await ownTurn()
    const branch = await branchOffSubAgent(this.#needs, input, runner, groupId ?? null)
    if (role) this.#needs.db.branches.update(branch.id, { role }, { quiet: true })
    // A model's sub-agent plans for as long as its lead does.
    if (lead && branch.planning) this.#needs.db.branches.update(branch.id, { planning: false })
    const merges = input.merge ?? this.#needs.settings().subAgents.mergeWhenClean
    // A model or a command waits for its sub-agent while it holds the branch that the merge needs.
    const isHeld =
      lead !== undefined || this.#callersOf(input).some((caller) => caller.input.branchId === input.branchId)
    return this.#enqueue(
      { ...input, branchId: branch.id },
      runner,
      merges ? (isHeld ? 'later' : 'first') : 'never',
      lead,
    )
  }

  async bestOf(input: TurnInput, attempts: readonly Pick<TurnInput, 'model' | 'agent'>[]): Promise<Started[]> {
    const inputs = attempts.map(({ model, agent }, index) => ({
      ...input,
      // The model that all share is for the built-in agent.
      model: model ?? (agent && agent !== builtInAgent ? undefined : input.model),
      effort: agent && agent !== builtInAgent ? undefined : input.effort,
      agent: agent ?? input.agent,
      label: `attempt ${index + 1}`,
      merge: false,
    }))
    // One bad model refuses them all, before any has started.
    for (const each of inputs) await chooseRunner(this.#needs, each)
    const groupId = newId()
    const started: Started[] = []
    for (const each of inputs) started.push(await this.spawn(each, { groupId }))
    return started
  }

  async wait(id: string): Promise<TurnResult> {
    const { db } = this.#needs
    const known = await this.#results.get(id)
    if (known === null) throw new PleachError('RefusedError', 'The message was taken back before its turn began.')
    if (known) return known
    const commit = db.commits.resolve(id)
    if (commit.status === 'running') await this.#messagesOf(commit.branchId)[0]?.ended.promise
    return toTurnResult(db, [db.commits.get(commit.id)])
  }

  /** Has a queued message reach the running turn at its next step. With `now`, the step that is running is stopped. */
  steer(id: string, now: boolean): void {
    const { db, approvals } = this.#needs
    const message = this.#messages.get(id)
    if (!message || message.started) throw new PleachError('NotFoundError', 'That message is no longer queued.')
    const { id: branchId, queue } = db.branches.get(message.input.branchId)
    if (!this.#canSteer(branchId, message.runner)) {
      const refusal = 'Only a message for the built-in agent can steer, and only its turns. This one stays queued.'
      throw new PleachError('RefusedError', refusal)
    }
    db.branches.update(branchId, { queue: queue.map((it) => (it.id === id ? { ...it, steers: true } : it)) })
    approvals.giveWay(branchId)
    if (now) this.#messagesOf(branchId)[0]?.cut?.abort('stopped')
  }

  /** Takes a message off its branch's queue. With `keep` it returns to the draft. */
  unqueue(id: string, { keep }: { keep: boolean }): void {
    const { db, events } = this.#needs
    const message = this.#messages.get(id)
    if (!message || message.started)
      throw new PleachError('NotFoundError', 'That message is no longer queued. Stop its turn instead.')
    message.vacate()
    message.ended.resolve()
    const branch = db.branches.get(message.input.branchId)
    const isIdle = branch.status === 'queued' && this.#messagesOf(branch.id).length === 0
    db.transaction(() => {
      if (!keep) db.drafts.delete(id)
      const queue = branch.queue.filter((it) => it.id !== id)
      db.branches.update(branch.id, { queue, ...(isIdle && { status: 'idle' }) })
    })
    if (keep) events.emit('message.returned', db.sessions.projectIdOf(branch), { branchId: branch.id })
  }

  /** Stops a branch's turn, and answers with the texts of the queued messages, which return to its draft. */
  async stop(branchId: string): Promise<string[]> {
    const unsent = this.#messagesOf(branchId).filter(({ started }) => !started)
    await this.#needs.locks.stop(branchId)
    return unsent.map(({ runner }) => runner.prompt)
  }

  /** A branch's new mode holds for the turns that it is running or has queued, too. */
  followApproveMode(branchId: string): void {
    const { db, approvals, settings } = this.#needs
    for (const message of this.#messagesOf(branchId))
      message.approve = choicesOf(db, db.branches.get(branchId), settings()).approve
    approvals.allowMoot()
  }

  /** It holds for the branch's running and queued turns too. */
  setPlanning(branchId: string, planning: boolean): void {
    this.#needs.db.branches.update(branchId, { planning })
    for (const message of this.#messagesOf(branchId)) message.plan = undefined
  }

  #messagesOf(branchId: string): Message[] {
    return [...this.#messages.values()].filter(({ input }) => input.branchId === branchId)
  }

  /** The running turns whose commands sent this message, directly or through sub-agents. */
  #callersOf({ caller }: TurnInput, seen: Message[] = []): Message[] {
    const id = caller?.turnId ?? ''
    const message = this.#messages.get(id) ?? this.#messagesOf(id).find(({ started }) => started)
    return message && !seen.includes(message) ? this.#callersOf(message.input, [...seen, message]) : seen
  }

  #enqueue(input: TurnInput, runner: Runner, merging: Merging, lead?: Message): Started {
    const { db, approvals, locks, background, leaving, settings } = this.#needs
    if (leaving.aborted)
      throw new PleachError('BusyError', 'Pleach is shutting down. Send the message again once it has restarted.')
    const branch = db.branches.get(input.branchId)
    const id = newId()
    const title = titleOf(runner.prompt)
    const steers = this.#canSteer(branch.id, runner) ? (input.steer ?? false) : undefined
    db.transaction(() => {
      db.drafts.put({ id, text: runner.prompt, branchId: branch.id, images: input.images })
      const queue = [...branch.queue, { id, text: runner.prompt, imageCount: input.images.length, steers }]
      db.branches.update(branch.id, { queue, ...(!locks.isBusy(branch.id) && { status: 'queued' }) })
      touchSession(db, branch.sessionId, title, settings())
      db.notices.delete(branch.id)
    })
    const leave = locks.occupy(branch.id, (reason) => {
      if (message.started) message.stop.abort(reason)
      else this.unqueue(id, { keep: true })
      return message.ended.promise
    })
    const vacate = (): void => {
      this.#messages.delete(id)
      leave()
    }
    const ended = Promise.withResolvers<void>()
    const stop = new AbortController()
    const state = { started: false, approve: runner.approve, plan: input.plan }
    const message: Message = { id, input, runner, lead, ended, vacate, stop, ...state }
    this.#messages.set(id, message)
    stop.signal.addEventListener('abort', () => this.#team.stop(branch.id))
    if (steers) approvals.giveWay(branch.id)

    const result = this.#answerInTurn(message).then(async (answered) => {
      this.#needs.outlook.renew(branch.sessionId, runner.env)
      if (merging === 'never' || answered?.status !== 'done') return answered
      const merged = mergeWhenClean(this.#needs, branch.id, runner.env)
      if (merging === 'first') return { ...answered, merge: await merged }
      background(`Merging ${branch.label}`, merged)
      return answered
    })
    background(`The turn "${title}"`, result)
    // Whoever waits for a message that is taken back hears of it at once, not when its place in the queue comes up.
    const awaited = ended.promise.then(() =>
      message.joined ? this.wait(message.joined.id) : message.started ? result : null,
    )
    void Promise.allSettled([awaited])
    this.#results.set(id, awaited)
    return { id, branch: toBranch(db, db.branches.get(branch.id)) }
  }

  /** Null when the message was taken back while it was queued. */
  async #answerInTurn(message: Message): Promise<TurnResult | null> {
    const { db, locks, forecasts, settings } = this.#needs
    const { branchId } = message.input
    try {
      return await locks.hold(branchId, async (held) => {
        if (!this.#messages.has(message.id)) return null
        message.started = true
        this.#reviewQueue(branchId)
        const { parallel } = settings().subAgents
        const leave = await this.#places.take(db.branches.get(branchId), parallel, message.stop.signal)
        const company = { team: this.#team, takeSteering: () => this.#takeSteering(message) }
        const turns = await answer(this.#needs, held, message, company).finally(leave)
        return endMessage(this.#needs, message, turns, ({ status, sessionId }) => {
          message.vacate()
          forecasts.renewSoon(sessionId)
          // What the user queued took this turn's success for granted. A script's message is its own.
          for (const { id, input } of status === 'failed' ? this.#messagesOf(branchId) : [])
            if (!input.caller?.waits) this.unqueue(id, { keep: true })
        })
      })
    } finally {
      message.vacate()
      message.ended.resolve()
    }
  }

  /** Only the built-in agent takes steps that Pleach can come between. */
  #canSteer(branchId: string, runner: Runner): boolean {
    return runner.model !== null && Boolean(this.#messagesOf(branchId)[0]?.runner.model)
  }

  /** What can steer depends on whose turn it is. */
  #reviewQueue(branchId: string): void {
    const { branches } = this.#needs.db
    const queue = branches.get(branchId).queue.map((queued) => {
      const message = this.#messages.get(queued.id)
      const canSteer = message && !message.started && this.#canSteer(branchId, message.runner)
      return { ...queued, steers: canSteer ? (queued.steers ?? false) : undefined }
    })
    if (queue.length > 1) branches.update(branchId, { queue })
  }

  #takeSteering(running: Message): Message | undefined {
    const { queue } = this.#needs.db.branches.get(running.input.branchId)
    const steering = this.#messages.get(queue.find(({ steers }) => steers)?.id ?? '')
    if (steering) join(running, steering)
    return steering
  }
}
