import type * as acp from '@agentclientprotocol/sdk'
import { isNil, omitBy } from 'es-toolkit'
import type { Part, ToolPart } from '../../../shared/messages.ts'
import { textOf } from '../mcp/content.ts'
import { longestOutput, longestReply } from '../output.ts'
import { maskSecrets } from '../secrets.ts'
import type { TurnHost } from '../turn.ts'

const statuses = { pending: 'pending', in_progress: 'running', completed: 'done', failed: 'failed' } as const

interface ReportedCall {
  readonly index: number
  readonly step: number
  /** All that the agent has said of the call: an update holds only what changed. */
  known: acp.ToolCallUpdate
  refusal?: string
}

interface LentPart {
  set(state: Pick<ToolPart, 'status'> & Partial<Pick<ToolPart, 'output' | 'image'>>): void
  append(text: string): void
}

/** Turns an agent's stream of updates into the parts of a reply. */
export class UpdateReader {
  readonly #host: Pick<TurnHost, 'part' | 'append'>
  readonly #secrets: readonly string[]
  readonly #onRunaway: () => void
  readonly #calls = new Map<string, ReportedCall>()
  #count = 0
  #said = 0
  #step = 0
  #last: { readonly type: Part['type']; readonly messageId?: string | null } | null = null
  #planIndex: number | null = null

  constructor(host: Pick<TurnHost, 'part' | 'append'>, secrets: readonly string[], onRunaway: () => void) {
    this.#onRunaway = onRunaway
    this.#secrets = secrets
    this.#host = host
  }

  notice(text: string): void {
    this.#host.part(this.#nextIndex('notice'), { type: 'notice', step: this.#step, text })
  }

  chunk(type: 'text' | 'reasoning', { content, messageId }: acp.ContentChunk): void {
    const text = textOf(content)
    if (text === '') return
    if (this.#last?.type === 'tool') this.#said = 0
    if ((this.#said += text.length) > longestReply) return this.#onRunaway()
    if (this.#last?.type === type && this.#last.messageId === messageId) return this.#host.append(this.#count - 1, text)
    // Words after a tool call come from the agent's next model call.
    if (this.#last?.type === 'tool') this.#step++
    this.#host.part(this.#nextIndex(type, messageId), { type, step: this.#step, text })
  }

  plan(plan: acp.Plan): void {
    this.#planIndex ??= this.#nextIndex('plan')
    const entries = plan.entries.map(({ content, status }) => ({ text: content, status }))
    this.#host.part(this.#planIndex, { type: 'plan', step: this.#step, entries })
  }

  /** Starts or updates a tool call, and answers with all that is known of it. */
  call(update: acp.ToolCallUpdate, refusal?: string): acp.ToolCallUpdate {
    const call = this.#calls.get(update.toolCallId) ?? {
      index: this.#nextIndex('tool'),
      step: this.#step,
      known: update,
    }
    call.known = { ...call.known, ...omitBy(update, isNil) }
    call.refusal ??= refusal
    this.#calls.set(update.toolCallId, call)
    this.#host.part(call.index, toPart(call, this.#secrets))
    return call.known
  }

  /** Starts the part of a call that Pleach runs for the agent. */
  lent(call: Pick<ToolPart, 'callId' | 'name' | 'title' | 'input'>): LentPart {
    const index = this.#nextIndex('tool')
    const part = { type: 'tool', step: this.#step, ...call, output: '' } as const
    return {
      set: (state) => this.#host.part(index, { ...part, ...state }),
      append: (text) => this.#host.append(index, text),
    }
  }

  #nextIndex(type: Part['type'], messageId?: string | null): number {
    this.#last = { type, messageId }
    return this.#count++
  }
}

export const editKinds: readonly acp.ToolKind[] = ['edit', 'delete', 'move']

export function pathsOf({ locations, content }: acp.ToolCallUpdate): string[] {
  const diffs = (content ?? []).filter((piece) => piece.type === 'diff')
  return [...(locations ?? []), ...diffs].map(({ path }) => path)
}

/** The paths that a call says it has changed. One that only reads has locations too. */
export function writtenBy(call: acp.ToolCallUpdate): string[] {
  if (call.status !== 'completed') return []
  return pathsOf(editKinds.includes(call.kind ?? 'other') ? call : { ...call, locations: [] })
}

/** What a call shows: its text and diffs, or else its raw result. */
export function outputOf({ content, rawOutput }: acp.ToolCallUpdate): string {
  const pieces = (content ?? []).flatMap((piece) => {
    if (piece.type === 'content') return [textOf(piece.content)]
    return piece.type === 'diff' ? [piece.path, ...marked('-', piece.oldText), ...marked('+', piece.newText)] : []
  })
  if (pieces.length > 0 || isNil(rawOutput)) return pieces.join('\n')
  return typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput, null, 2)
}

function toPart({ known, refusal, step }: ReportedCall, secrets: readonly string[]): ToolPart {
  const output = maskSecrets(refusal ?? outputOf(known), secrets)
  const cut = output.length - longestOutput
  return {
    type: 'tool',
    step,
    callId: known.toolCallId,
    name: known.name ?? known.kind ?? 'other',
    title: known.title ?? '',
    input: known.rawInput ?? {},
    status: refusal === undefined ? statuses[known.status ?? 'pending'] : 'denied',
    output: cut > 0 ? `${output.slice(0, longestOutput)}\n[${cut} more characters]` : output,
  }
}

function marked(sign: string, text: string | null | undefined): string[] {
  return text ? [sign + text.replace(/\n$/, '').replaceAll('\n', `\n${sign}`)] : []
}
