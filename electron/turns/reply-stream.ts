import type { Part } from '../../shared/messages.ts'
import { appendToPart } from '../../shared/streaming.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Uses } from './needs.ts'

const saveDelayMs = 1000

/** The reply of a running turn: streamed to clients at once, and saved when a call ends or begins to write, or else within a second. */
export class ReplyStream {
  readonly #needs: Uses<'db' | 'events' | 'background'>
  readonly #where: { sessionId: string; branchId: string; commitId: string }
  readonly #projectId: string
  readonly #parts: Part[] = []
  readonly #unsaved = new Map<number, Part>()
  #timer: NodeJS.Timeout | undefined

  constructor(needs: Uses<'db' | 'events' | 'background'>, commit: CommitRecord) {
    this.#needs = needs
    this.#where = { sessionId: commit.sessionId, branchId: commit.branchId, commitId: commit.id }
    this.#projectId = needs.db.sessions.projectIdOf(commit)
    needs.db.messages.streaming.set(commit.id, this.#parts)
  }

  set(index: number, part: Part): void {
    this.#put(index, part)
    if (part.type === 'tool' && part.status !== 'pending' && part.status !== 'running') this.#saveUnsynced()
    this.#needs.events.emit('part.changed', this.#projectId, { ...this.#where, index, part })
  }

  /** Saved before the call can write, or after a crash it would read as one that never ran. */
  beginWrite(callId: string): void {
    const index = this.#parts.findLastIndex((part) => part.type === 'tool' && part.callId === callId)
    const part = this.#parts[index]
    if (part?.type === 'tool' && part.status === 'pending') this.set(index, { ...part, status: 'running' })
    this.save()
  }

  append(index: number, text: string): void {
    const part = this.#parts[index]
    if (!part || part.type === 'plan') return
    const offset = (part.type === 'tool' ? part.output : part.text).length
    this.#put(index, appendToPart(part, text))
    this.#needs.events.emit('part.appended', this.#projectId, { ...this.#where, index, offset, text })
  }

  save(): void {
    const { db } = this.#needs
    this.close()
    if (this.#unsaved.size === 0) return
    db.transaction(() => {
      for (const [index, part] of this.#unsaved)
        db.messages.savePart(this.#where.commitId, index, part, { streamed: true })
    })
    this.#unsaved.clear()
  }

  /** The turn's closing saves the rest. */
  close(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
  }

  #put(index: number, part: Part): void {
    this.#parts[index] = part
    this.#unsaved.set(index, part)
    const saveText = async (): Promise<void> => this.#saveUnsynced()
    this.#timer ??= setTimeout(() => this.#needs.background('Saving a reply', saveText()), saveDelayMs)
  }

  /** It outlives a crash at once, and a loss of power from the next call that writes, or the turn's end. */
  #saveUnsynced(): void {
    this.#needs.db.unsynced(() => this.save())
  }
}
