import type * as acp from '@agentclientprotocol/sdk'
import type { Part, ToolPart } from '../../../shared/messages.ts'
import { longestOutput, longestReply } from '../output.ts'
import { maskSecrets } from '../secrets.ts'
import type { TurnHost } from '../turn.ts'

const statuses = { pending: 'pending', in_progress: 'running', completed: 'done', failed: 'failed' } as const

interface ReportedCall {
  readonly index: number
  readonly step: number
  /** All that the agent has said of the call: an update holds only what changed. */
  readonly known: acp.ToolCallUpdate
  readonly refusal: string | null
}

/** Turns an agent's stream of updates into the parts of a reply. */
export class UpdateReader {
  readonly #host: TurnHost
  readonly #secrets: readonly string[]
  readonly #onRunaway: () => void
  readonly #calls = new Map<string, ReportedCall>()
  #count = 0
  #said = 0
  #step = 0
  #last: { readonly type: Part['type']; readonly messageId?: string | null } | null = null
  #planIndex: number | null = null

  constructor(host: TurnHost, secrets: readonly string[], onRunaway: () => void) {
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

  plan({ entries }: acp.Plan): void {
    this.#planIndex ??= this.#nextIndex('plan')
    this.#host.part(this.#planIndex, {
      type: 'plan',
      step: this.#step,
      entries: entries.map(({ content, status }) => ({ text: content, status })),
    })
  }

  /** Starts or updates a tool call, and answers with all that is known of it. */
  call(update: acp.ToolCallUpdate, refusal: string | null = null): acp.ToolCallUpdate {
    const earlier = this.#calls.get(update.toolCallId)
    const changed = Object.fromEntries(Object.entries(update).filter(([, value]) => value != null))
    const call: ReportedCall = {
      step: earlier?.step ?? this.#step,
      index: earlier?.index ?? this.#nextIndex('tool'),
      known: { ...earlier?.known, ...changed, toolCallId: update.toolCallId },
      refusal: refusal ?? earlier?.refusal ?? null,
    }
    this.#calls.set(update.toolCallId, call)
    this.#host.part(call.index, toPart(call, this.#secrets))
    return call.known
  }

  /** Gives a result to every call that the agent left open. */
  close(): void {
    for (const call of this.#calls.values()) {
      const part = toPart(call, this.#secrets)
      if (part.status !== 'pending' && part.status !== 'running') continue
      const output = `${part.output}\nThe turn ended before the agent reported this call's result.`.trim()
      this.#host.part(call.index, { ...part, status: 'failed', output })
    }
  }

  #nextIndex(type: Part['type'], messageId?: string | null): number {
    this.#last = { type, messageId }
    return this.#count++
  }
}

/** What a call shows: its text and diffs, or else its raw result. */
export function outputOf({ content, rawOutput }: acp.ToolCallUpdate): string {
  const pieces = (content ?? []).flatMap((piece) => {
    if (piece.type === 'content') return [textOf(piece.content)]
    if (piece.type !== 'diff') return []
    return [[piece.path, ...marked('-', piece.oldText), ...marked('+', piece.newText)].join('\n')]
  })
  if (pieces.length > 0 || rawOutput === undefined) return pieces.join('\n')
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
    status: refusal === null ? statuses[known.status ?? 'pending'] : 'denied',
    output: cut > 0 ? `${output.slice(0, longestOutput)}\n[${cut} more characters]` : output,
  }
}

function marked(sign: string, text: string | null | undefined): string[] {
  if (!text) return []
  return text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => sign + line)
}

function textOf(block: acp.ContentBlock): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link') return block.uri
  if (block.type === 'resource') return 'text' in block.resource ? block.resource.text : block.resource.uri
  return `[${block.type}]`
}
