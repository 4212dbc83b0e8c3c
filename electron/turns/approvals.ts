import { pick } from 'es-toolkit'
import { PleachError } from '../../shared/errors.ts'
import type { Approval } from '../../shared/sessions.ts'
import { isAllowed, ruleFor } from '../agents/approval-rules.ts'
import type { ApprovalRequest } from '../agents/turn.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { newId } from '../system/ids.ts'
import type { Message } from './message.ts'

interface Pending {
  readonly approval: Approval
  readonly createdAt: number
  answer(allowed: boolean): void
  /** Whether a rule or a mode that came since allows the call. */
  isMoot(): boolean
}

const stopped = 'The turn was stopped before the user answered.'
const declined = 'The user declined this call. Do not try it another way; ask what they would like instead.'

/** The calls that wait for the user's leave. */
export class Approvals {
  readonly #db: Db
  readonly #pending = new Map<string, Pending>()

  constructor(db: Db) {
    this.#db = db
  }

  get pending(): Pending[] {
    return [...this.#pending.values()]
  }

  /** Null when the call may run, else the refusal. */
  async seek(
    message: Message,
    turn: CommitRecord,
    request: ApprovalRequest,
    signal: AbortSignal,
  ): Promise<string | null> {
    const db = this.#db
    const isMoot = (): boolean =>
      message.approve === 'all' ||
      (message.approve === 'edits' && request.kind === 'edit') ||
      isAllowed(db.projects.settingsOf(db.sessions.projectIdOf(turn)).allow, request)
    if (isMoot()) return null
    if (message.input.unattended) {
      message.shortfall = `Refused: ${request.tool} needs approval, and there is no terminal to ask on. Run again with --approve ${request.kind === 'edit' ? 'edits' : 'all'} to allow it.`
      return message.shortfall
    }
    if (signal.aborted) return stopped

    const { sessionId, branchId, id: commitId } = turn
    const call = pick(request, ['callId', 'tool', 'title', 'detail'])
    const approval = { ...call, id: newId(), sessionId, branchId, commitId, rule: ruleFor(request) }
    const { promise, resolve } = Promise.withResolvers<boolean>()
    const giveUp = (): void => resolve(false)
    const show = (): void =>
      db.transaction(() => {
        const isAsking = this.pending.some((other) => other.approval.branchId === branchId)
        if (!signal.aborted) db.branches.update(branchId, { status: isAsking ? 'waiting' : 'running' })
        db.touch({ table: 'notices', id: branchId })
      })
    signal.addEventListener('abort', giveUp)
    this.#pending.set(approval.id, { approval, createdAt: Date.now(), answer: resolve, isMoot })
    show()
    const allowed = await promise
    signal.removeEventListener('abort', giveUp)
    this.#pending.delete(approval.id)
    show()
    return allowed ? null : signal.aborted ? stopped : declined
  }

  answer(id: string, decision: 'allow' | 'always' | 'deny'): void {
    const pending = this.#pending.get(id)
    if (!pending) throw new PleachError('NotFoundError', 'That approval was already answered, or its turn has ended.')
    const { rule } = pending.approval
    if (decision === 'always' && rule) {
      const projectId = this.#db.sessions.projectIdOf(pending.approval)
      const settings = this.#db.projects.settingsOf(projectId)
      this.#db.projects.saveSettings(projectId, { ...settings, allow: [...new Set([...settings.allow, rule])] })
    }
    pending.answer(decision !== 'deny')
    this.allowMoot()
  }

  allowMoot(): void {
    for (const pending of this.pending) if (pending.isMoot()) pending.answer(true)
  }
}
