import type { ContextMessage, Part, ToolPart } from '../../shared/messages.ts'
import { appendToPart } from '../../shared/streaming.ts'
import { newId } from '../system/ids.ts'
import type { TurnHost } from './turn.ts'

/** The parts of the reply so far, mirrored to the host as they change. */
export class ReplyParts {
  readonly parts: Part[] = []
  readonly #host: Pick<TurnHost, 'part' | 'append'>
  readonly #callIds: Set<string>

  constructor(host: Pick<TurnHost, 'part' | 'append'>, history: readonly ContextMessage[]) {
    this.#host = host
    const earlier = history.flatMap((message) => (message.role === 'assistant' ? message.parts : []))
    this.#callIds = new Set(earlier.flatMap((part) => (part.type === 'tool' ? [part.callId] : [])))
  }

  add(part: Part): number {
    this.set(this.parts.length, part)
    return this.parts.length - 1
  }

  /** Some servers number the calls of every reply from zero, and an id must be unique in a history. */
  addCall(step: number, wantedId: string, name: string): number {
    const callId = wantedId === '' || this.#callIds.has(wantedId) ? `call_${newId()}` : wantedId
    this.#callIds.add(callId)
    return this.add({ type: 'tool', step, callId, name, title: '', input: {}, status: 'pending', output: '' })
  }

  set(index: number, part: Part): void {
    this.parts[index] = part
    this.#host.part(index, part)
  }

  update(index: number, change: Partial<Omit<ToolPart, 'type'>>): void {
    this.set(index, { ...this.parts[index], ...change } as Part)
  }

  append(index: number, text: string): void {
    const part = this.parts[index]
    if (!part || text === '') return
    this.parts[index] = appendToPart(part, text)
    this.#host.append(index, text)
  }

  /** The calls that have yet to run, with their places. */
  pendingCalls(): { index: number; part: ToolPart }[] {
    return this.parts.flatMap((part, index) =>
      part.type === 'tool' && part.status === 'pending' ? [{ index, part }] : [],
    )
  }

  /** Takes back the parts from `start` on, before the model is asked for them again. */
  retract(start: number, notice: string): void {
    for (const [index, { step }] of this.parts.entries()) {
      if (index === start) this.set(index, { type: 'notice', step, text: notice })
      else if (index > start) this.set(index, { type: 'text', step, text: '' })
    }
  }
}
