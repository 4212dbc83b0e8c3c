import type * as acp from '@agentclientprotocol/sdk'
import { createPatch, OMIT_HEADERS } from 'diff'
import { isNil, omitBy } from 'es-toolkit'
import { z } from 'zod'
import { Image, type Part, type ToolPart } from '../../../shared/messages.ts'
import { textOf } from '../mcp/content.ts'
import { longestOutput, longestReply } from '../output.ts'
import { maskSecrets, StreamMask } from '../secrets.ts'
import type { TurnHost } from '../turn.ts'

const statuses = { pending: 'pending', in_progress: 'running', completed: 'done', failed: 'failed' } as const

/** The kinds that say more than a tool's own name, since the chat knows them. */
const telling: readonly acp.ToolKind[] = ['read', 'edit', 'delete', 'move', 'search', 'execute', 'fetch']
const longestStream = 1_000_000
/** Comparing two long texts that share little takes quadratic time. */
const mostEdits = 2000

const Printed = z.object({ data: z.string() }).optional()
const TerminalMeta = z.object({ terminal_output: Printed, terminal_output_delta: Printed })

interface ReportedCall {
  readonly index: number
  readonly step: number
  /** All that the agent has said of the call: an update holds only what changed. */
  known: acp.ToolCallUpdate
  refusal?: string
  /** The end of what its terminal has printed, masked, and how much that was in all. */
  terminal?: { readonly mask: StreamMask; text: string; length: number }
  /** Pleach shows something else in its place. */
  isTakenOver?: boolean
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
    const image = imageOf(content)
    if (image) {
      const index = this.#nextIndex('tool')
      const call = { callId: `image_${index}`, name: 'image', title: 'image', input: {}, output: '' }
      return this.#host.part(index, { type: 'tool', step: this.#step, ...call, status: 'done', image })
    }
    const text = textOf(content)
    if (text === '') return
    if (this.#last?.type === 'tool') this.#said = 0
    if ((this.#said += text.length) > longestReply) return this.#onRunaway()
    if (this.#last?.type === type && this.#last.messageId === messageId) return this.#host.append(this.#count - 1, text)
    // Words after a tool call come from the agent's next model call.
    if (this.#last?.type === 'tool') this.#step++
    this.#host.part(this.#nextIndex(type, messageId), { type, step: this.#step, text })
  }

  plan(plan: { entries: readonly Pick<acp.PlanEntry, 'content' | 'status'>[] }): void {
    this.#planIndex ??= this.#nextIndex('plan')
    const entries = plan.entries.map(({ content, status }) => ({ text: content, status }))
    this.#host.part(this.#planIndex, { type: 'plan', step: this.#step, entries })
  }

  knownOf(toolCallId: string): acp.ToolCallUpdate | undefined {
    return this.#calls.get(toolCallId)?.known
  }

  /** Starts or updates a tool call, and answers with all that is known of it. */
  call(update: acp.ToolCallUpdate, refusal?: string): acp.ToolCallUpdate {
    const { _meta: meta, ...news } = omitBy(update, isNil)
    const isKnown = this.#calls.has(update.toolCallId)
    const call = this.#callFor(update.toolCallId)
    call.known = { ...call.known, ...news }
    call.refusal ??= refusal
    const { terminal_output: whole, terminal_output_delta: piece = whole } = TerminalMeta.safeParse(meta).data ?? {}
    const printed = piece ? this.#print(call, piece.data) : ''
    if (call.isTakenOver) return call.known
    const hasNews = Object.keys(news).some((name) => name !== 'toolCallId' && name !== 'sessionUpdate')
    if (!isKnown || hasNews || refusal !== undefined) this.#host.part(call.index, toPart(call, this.#secrets))
    else if (printed) this.#host.append(call.index, printed)
    return call.known
  }

  /** Shows a question or a plan where the agent's call was. The answer ends it. */
  takeOver(callId: string, shown: Pick<ToolPart, 'name' | 'title' | 'input'>): (output: string) => void {
    const call = this.#callFor(callId)
    const part = { type: 'tool', step: call.step, callId, ...shown } as const
    call.isTakenOver = true
    this.#host.part(call.index, { ...part, status: 'running', output: '' })
    return (output) => this.#host.part(call.index, { ...part, status: 'done', output })
  }

  /** Ends the commands that the agent leaves running, which would otherwise read as cut off. */
  leaveRunning(): void {
    for (const call of this.#calls.values()) {
      const part = toPart(call, this.#secrets)
      if (part.name !== 'execute' || (part.status !== 'running' && part.status !== 'pending')) continue
      this.#host.part(call.index, {
        ...part,
        status: 'done',
        output: `${part.output}\nIt goes on in the background.`.trim(),
      })
    }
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

  #callFor(toolCallId: string): ReportedCall {
    const call = this.#calls.get(toolCallId) ?? {
      index: this.#nextIndex('tool'),
      step: this.#step,
      known: { toolCallId },
    }
    this.#calls.set(toolCallId, call)
    return call
  }

  /** Answers with what to stream of it. */
  #print(call: ReportedCall, data: string): string {
    const terminal = (call.terminal ??= { mask: new StreamMask(this.#secrets), text: '', length: 0 })
    const text = terminal.mask.push(data)
    terminal.text = (terminal.text + text).slice(-longestOutput)
    return (terminal.length += text.length) > longestStream ? '' : text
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
    if (piece.type === 'content') return [imageOf(piece.content) ? '' : textOf(piece.content)]
    return piece.type === 'diff' ? [piece.path, hunksOf(piece)] : []
  })
  if (pieces.length > 0 || isNil(rawOutput)) return pieces.filter(Boolean).join('\n')
  return typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput, null, 2)
}

function toPart({ known, refusal, step, terminal }: ReportedCall, secrets: readonly string[]): ToolPart {
  const status = refusal === undefined ? statuses[known.status ?? 'pending'] : 'denied'
  const hasEnded = status !== 'pending' && status !== 'running'
  if (terminal && hasEnded) terminal.text += terminal.mask.flush()
  const content = known.content ?? []
  const output = maskSecrets(refusal ?? outputOf(known), secrets)
  const cut = output.length - longestOutput
  const shown = cut > 0 ? `${output.slice(0, longestOutput)}\n[${cut} more characters]` : output
  const printed = terminal && (terminal.length > longestOutput ? `[…]\n${terminal.text}` : terminal.text)
  const [image] = content.flatMap((piece) => (piece.type === 'content' && imageOf(piece.content)) || [])
  return {
    type: 'tool',
    step,
    callId: known.toolCallId,
    name: telling.find((kind) => kind === known.kind) ?? known.name ?? known.kind ?? 'other',
    title: known.title ?? '',
    input: known.rawInput ?? {},
    status,
    output: (refusal === undefined && printed?.toWellFormed()) || shown,
    ...(refusal === undefined && content.some(({ type }) => type === 'diff') && { isDiff: true }),
    ...(image && { image }),
  }
}

function imageOf(block: acp.ContentBlock): Image | undefined {
  return block.type === 'image' ? Image.safeParse({ mediaType: block.mimeType, base64: block.data }).data : undefined
}

/** Some agents send both whole files for a change of one line. */
function hunksOf({ oldText, newText }: acp.Diff): string {
  const [before, after] = [oldText, newText].map((text) => (text ? text.replace(/\n?$/, '\n') : '')) as [string, string]
  const options = { context: 3, maxEditLength: mostEdits, headerOptions: OMIT_HEADERS }
  const patch = createPatch('', before, after, undefined, undefined, options)
  return patch?.trimEnd() ?? [...marked('-', oldText), ...marked('+', newText)].join('\n')
}

function marked(sign: string, text: string | null | undefined): string[] {
  return text ? [sign + text.replace(/\n$/, '').replaceAll('\n', `\n${sign}`)] : []
}
