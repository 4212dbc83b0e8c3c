import { pick, uniq, uniqBy } from 'es-toolkit'
import { answerForModel } from '../../shared/answers.ts'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { PleachError } from '../../shared/errors.ts'
import type { Approval } from '../../shared/sessions.ts'
import { coverageOf } from '../agents/approval-rules.ts'
import { onlyReads, type Place } from '../agents/consent/only-reads.ts'
import type { ApprovalRequest, UserAnswer, UserQuestion } from '../agents/turn.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { SandboxSupport } from '../sandbox/support.ts'
import { newId } from '../system/ids.ts'
import { coversHost, hostName, hostRuleFor } from '../sandbox/host-rules.ts'
import { mayWrite, runsUnasked, type Leave } from './leave.ts'
import { isPlanning, onlyPlans, type Message } from './message.ts'
import { answered, declined, notWhilePlanning, overtaken, stopped, unanswerable, unheard } from './refusals.ts'
import { isSteered } from './steering.ts'

/** Whether a tool call asks. What the host asks for the turn as a whole has no call. */
function isCall({ callId }: Approval): boolean {
  return callId !== ''
}

interface Answer {
  readonly allowed: boolean
  /** Why not, or the answer to a question. */
  readonly reason?: string
  /** A steering message came in its place. */
  readonly isOvertaken?: boolean
}

interface Pending {
  readonly approval: Approval
  readonly createdAt: number
  /** The same for all the calls that one answer settles. */
  readonly question: string
  answer(answer: Answer): void
  /** Whether a rule or a mode that came since allows the call. */
  isMoot(): boolean
}

/** The calls that wait for the user's leave. */
export class Approvals {
  readonly #db: Db
  readonly #sandboxSupport: SandboxSupport
  readonly #waiting = new Set<Pending>()
  /** A tool that retries a connection must not ask each time. The values are the refusals. */
  readonly #deniedHosts = new WeakMap<Message, Map<string, string>>()

  constructor(db: Db, sandboxSupport: SandboxSupport) {
    this.#db = db
    this.#sandboxSupport = sandboxSupport
  }

  /** One for each open question. */
  get pending(): Pending[] {
    return uniqBy([...this.#waiting], ({ question }) => question)
  }

  /** Whether the session or its project allows the host. It asks nobody, so it serves processes that outlive a turn. */
  allowsHost(sessionId: string, host: string): boolean {
    return coversHost(this.#hostsOf(sessionId), host)
  }

  /** Null when the call may run, else the refusal. */
  async seek(
    message: Message,
    turn: CommitRecord,
    request: ApprovalRequest,
    signal: AbortSignal,
    place?: Place,
  ): Promise<string | null> {
    const plans = request.isLent ? onlyPlans : isPlanning
    const isBarred = async (): Promise<boolean> => plans(this.#db, message) && (await mayWrite(request, place))
    if (await isBarred()) return notWhilePlanning
    const refusal = await this.#seekLeave(message, turn, request, signal, place)
    // Plan mode may have begun while the user was asked.
    return refusal ?? ((await isBarred()) ? notWhilePlanning : null)
  }

  /** Puts a model's question or plan to the user, and answers with what to tell it. No mode or rule answers these. */
  async ask(message: Message, turn: CommitRecord, asked: UserQuestion, signal: AbortSignal): Promise<string> {
    return (await this.put(message, turn, asked, signal))?.text ?? unheard
  }

  /** The same, with the answer itself. Null for a turn that nobody attends. */
  async put(
    message: Message,
    turn: CommitRecord,
    asked: UserQuestion,
    signal: AbortSignal,
  ): Promise<UserAnswer | null> {
    const { callId, kind, text, choices, multiple } = asked
    const { sessionId, branchId, id: commitId } = turn
    if (message.input.unattended) return null
    if (signal.aborted) return { allowed: false, text: stopped }
    const call =
      kind === 'plan' ? { tool: 'propose_plan', title: 'Accept this plan?' } : { tool: 'ask_user', title: text }
    const where = { id: newId(), sessionId, branchId, commitId, callId }
    const approval = {
      ...where,
      ...call,
      kind,
      detail: text,
      choices: [...choices],
      ...(multiple && { multiple }),
      rule: null,
      outside: null,
      noSandbox: null,
    }
    const { allowed, reason, isOvertaken } = await this.#ask(
      { approval, question: approval.id, isMoot: () => false },
      signal,
    )
    if (signal.aborted) return { allowed: false, text: stopped }
    if (isOvertaken) return { allowed: false, text: answerForModel('overtaken') }
    if (kind === 'plan' && allowed) {
      message.plan = false
      this.#db.branches.update(branchId, { planning: false })
    }
    return { allowed, words: reason, text: answered(kind, allowed, reason) }
  }

  reply(id: string, text: string): void {
    const asked = [...this.#waiting].find(({ approval }) => approval.id === id && approval.kind === 'question')
    if (!asked) throw new PleachError('NotFoundError', 'That question was already answered, or its turn has ended.')
    asked.answer({ allowed: true, reason: text })
  }

  /** A steering message must not wait behind what its branch asks. */
  giveWay(branchId: string): void {
    for (const pending of this.#waiting)
      if (pending.approval.branchId === branchId && isCall(pending.approval))
        pending.answer({ allowed: false, isOvertaken: true })
  }

  async #seekLeave(
    message: Message,
    turn: CommitRecord,
    request: ApprovalRequest,
    signal: AbortSignal,
    place?: Place,
  ): Promise<string | null> {
    const { sessionId, branchId, id: commitId } = turn
    if (runsUnasked(request, this.#leaveFor(message, sessionId))) return null
    const coverage = await coverageOf(request, place?.root)
    const isMoot = (): boolean => runsUnasked(request, this.#leaveFor(message, sessionId), coverage)
    const wantsSandbox = message.approve === 'auto' && request.kind === 'shell' && request.outside === undefined
    // Another agent has a shell of its own, whose folder and aliases are not known.
    const isOwnShell = place !== undefined && message.runner.agent === builtInAgent
    if (wantsSandbox && isOwnShell && (await onlyReads(request.detail, place))) return null
    const noSandbox = wantsSandbox ? await this.#sandboxSupport.lack() : null
    if (isMoot()) return null
    const host = request.kind === 'host' ? hostName(request.detail) : null
    const earlier = host && this.#deniedHosts.get(message)?.get(host)
    if (earlier) return earlier
    if (message.input.unattended) {
      message.shortfall = unanswerable(request, message.approve, noSandbox)
      return message.shortfall
    }
    if (signal.aborted) return stopped

    const outside = request.outside ?? null
    const rule = host === null ? coverage.rule : hostRuleFor(host)
    const call = pick(request, ['callId', 'tool', 'kind', 'title', 'detail'])
    const approval = { ...call, id: newId(), sessionId, branchId, commitId, rule, outside, noSandbox }
    const shared = request.kind === 'price' ? request.detail : host
    const question = shared === null ? approval.id : `${sessionId} ${shared}`
    const { allowed, reason, isOvertaken } = await this.#ask({ approval, question, isMoot }, signal)
    if (allowed) return null
    if (signal.aborted) return stopped
    if (isOvertaken) return overtaken

    const refusal = declined(request, reason)
    if (host) this.#deniedHosts.set(message, new Map(this.#deniedHosts.get(message)).set(host, refusal))
    // The Agent Client Protocol's refusal has no room for a reason, so the next prompt carries it.
    if (reason && message.runner.agent !== builtInAgent && !request.isLent && !host)
      this.#db.branches.addNews(branchId, `About "${request.title}": ${refusal}`)
    return refusal
  }

  answer(id: string, decision: 'allow' | 'always' | 'deny', reason?: string): void {
    const waiting = [...this.#waiting]
    const asked = waiting.find(({ approval }) => approval.id === id)
    if (!asked) throw new PleachError('NotFoundError', 'That approval was already answered, or its turn has ended.')
    if (reason && decision !== 'deny')
      throw new PleachError('InvalidInputError', 'Only "deny" takes a reason. Leave it out, or send it as a message.')
    if (decision !== 'deny') this.#remember(asked.approval, decision)
    for (const pending of waiting)
      if (pending.question === asked.question) pending.answer({ allowed: decision !== 'deny', reason })
    this.allowMoot()
  }

  allowMoot(): void {
    for (const pending of this.#waiting) if (pending.isMoot()) pending.answer({ allowed: true })
  }

  async #ask(asked: Omit<Pending, 'answer' | 'createdAt'>, signal: AbortSignal): Promise<Answer> {
    const db = this.#db
    const { branchId } = asked.approval
    if (isSteered(db, branchId) && isCall(asked.approval)) return { allowed: false, isOvertaken: true }
    const { promise, resolve } = Promise.withResolvers<Answer>()
    const pending = { ...asked, createdAt: Date.now(), answer: resolve }
    const giveUp = (): void => resolve({ allowed: false })
    const show = (): void =>
      db.transaction(() => {
        const isAsking = [...this.#waiting].some((other) => other.approval.branchId === branchId)
        if (!signal.aborted) db.branches.update(branchId, { status: isAsking ? 'waiting' : 'running' })
        db.touch({ table: 'notices', id: branchId })
      })
    signal.addEventListener('abort', giveUp)
    this.#waiting.add(pending)
    show()
    const answer = await promise
    signal.removeEventListener('abort', giveUp)
    this.#waiting.delete(pending)
    show()
    return answer
  }

  #remember({ sessionId, kind, detail, rule }: Approval, decision: 'allow' | 'always'): void {
    const { projects, sessions } = this.#db
    const { projectId, hosts = [], unpriced = [] } = sessions.get(sessionId)
    if (kind === 'price') sessions.update(sessionId, { unpriced: uniq([...unpriced, detail]) })
    if (rule === null) return
    if (decision === 'always') {
      const [settings, list] = [projects.settingsOf(projectId), kind === 'host' ? 'hosts' : 'allow'] as const
      projects.saveSettings(projectId, { ...settings, [list]: uniq([...settings[list], rule]) })
    } else if (kind === 'host') {
      sessions.update(sessionId, { hosts: uniq([...hosts, rule]) })
    }
  }

  #leaveFor({ approve, runner }: Message, sessionId: string): Leave {
    const { projects, sessions } = this.#db
    const rules = projects.settingsOf(sessions.projectIdOf({ sessionId })).allow
    return { mode: approve, rules, hosts: this.#hostsOf(sessionId), isBuiltIn: runner.agent === builtInAgent }
  }

  #hostsOf(sessionId: string): string[] {
    const session = this.#db.sessions.find(sessionId)
    return session ? [...(session.hosts ?? []), ...this.#db.projects.settingsOf(session.projectId).hosts] : []
  }
}
