import type { Part } from '../../../shared/messages.ts'
import { appendToPart } from '../../../shared/streaming.ts'
import type { CommitRecord } from '../../db/commits.ts'
import { savePart } from '../../db/messages.ts'
import type { SessionsContext } from '../context.ts'
import { projectIdOf } from '../views.ts'

const saveDelayMs = 2000

/** The reply of a running turn: streamed to clients at once, and to the database before each write and every few seconds. */
export class Reply {
  readonly #ctx: SessionsContext
  readonly #where: { sessionId: string; branchId: string; commitId: string }
  readonly #projectId: string
  readonly #parts: Part[] = []
  readonly #unsaved = new Set<number>()
  #savedAt = Date.now()

  constructor(ctx: SessionsContext, commit: CommitRecord) {
    this.#ctx = ctx
    this.#where = { sessionId: commit.sessionId, branchId: commit.branchId, commitId: commit.id }
    this.#projectId = projectIdOf(ctx, commit)
    ctx.live.parts.set(commit.id, this.#parts)
  }

  set(index: number, part: Part): void {
    this.#put(index, part)
    this.#ctx.events.emit('part.changed', this.#projectId, { ...this.#where, index, part })
  }

  append(index: number, text: string): void {
    const part = this.#parts[index]
    if (!part || part.type === 'plan') return
    const offset = (part.type === 'tool' ? part.output : part.text).length
    this.#put(index, appendToPart(part, text))
    this.#ctx.events.emit('part.appended', this.#projectId, { ...this.#where, index, offset, text })
  }

  #put(index: number, part: Part): void {
    this.#parts[index] = part
    this.#unsaved.add(index)
    if (Date.now() - this.#savedAt > saveDelayMs) this.save()
  }

  save(): void {
    const { db } = this.#ctx
    if (this.#unsaved.size === 0) return
    db.transaction(() => {
      for (const [index, part] of this.#parts.entries())
        if (this.#unsaved.has(index)) savePart(db, this.#where.commitId, index, part)
    })
    this.#unsaved.clear()
    this.#savedAt = Date.now()
  }
}
