import { jsonSchema, streamText, tool, type FinishReason, type LanguageModelUsage } from 'ai'
import type { ContextMessage, Part, Usage } from '../../../shared/messages.ts'
import { longestReply, runaway } from '../output.ts'
import type { Instructions, ModelAccess } from '../turn.ts'
import type { Client } from './clients.ts'
import { cacheMark, toModelMessages } from './model-messages.ts'
import type { ReplyParts } from './reply-parts.ts'

// The SDK would print a warning for each setting that a model lacks; no one reads this process's output.
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false })

export interface ModelRequest {
  readonly step: number
  readonly model: ModelAccess
  readonly client: Client
  readonly instructions: Instructions
  readonly history: readonly ContextMessage[]
}

export interface ModelAnswer {
  readonly reason: FinishReason
  readonly usage: Usage
}

/** A call that Pleach itself gave up, and that would go no better a second time. */
export class GivenUp extends Error {}

/** Makes one model call and streams it into `reply`. Throws unless the provider said that the reply is complete. */
export async function streamAnswer(
  request: ModelRequest,
  reply: ReplyParts,
  signal: AbortSignal,
  onEvent: () => void,
): Promise<ModelAnswer> {
  const { system, tools } = request.instructions
  const { stream } = streamText({
    ...request.client,
    instructions: { role: 'system', content: system, providerOptions: cacheMark },
    messages: toModelMessages(request.history),
    tools: Object.fromEntries(
      tools.map(({ name, description, inputSchema }) => [
        name,
        tool({ description, inputSchema: jsonSchema(inputSchema as object), strict: false }),
      ]),
    ),
    maxRetries: 0,
    abortSignal: signal,
    // Errors arrive in the stream as well.
    onError: () => {},
  })

  const places = new Map<string, number>()
  const placeOf = (key: string, add: () => number): number => {
    const index = places.get(key) ?? add()
    places.set(key, index)
    return index
  }
  const keep = (index: number, data: Part['providerData']): void => {
    if (!data) return
    const providerData = { ...reply.parts[index]?.providerData }
    for (const [name, fields] of Object.entries(data)) providerData[name] = { ...providerData[name], ...fields }
    reply.update(index, { providerData })
  }

  let length = 0
  for await (const event of stream) {
    if (event.type !== 'start') onEvent()
    length += 'text' in event ? event.text.length : event.type === 'tool-input-delta' ? event.delta.length : 1
    if (length > longestReply) throw new GivenUp(runaway)
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'text' : 'reasoning'
        const index = placeOf(`${type} ${event.id}`, () => reply.add({ type, step: request.step, text: '' }))
        if ('text' in event) reply.append(index, event.text)
        keep(index, event.providerMetadata)
        if (event.type.endsWith('-end')) places.delete(`${type} ${event.id}`)
        break
      }
      case 'tool-input-start':
        placeOf(`tool ${event.id}`, () => reply.addCall(request.step, event.id, event.toolName))
        break
      case 'tool-call': {
        const { toolCallId, toolName, input } = event
        const index = placeOf(`tool ${toolCallId}`, () => reply.addCall(request.step, toolCallId, toolName))
        places.delete(`tool ${toolCallId}`)
        reply.update(index, { input })
        keep(index, event.providerMetadata)
        break
      }
      case 'error':
        throw event.error
      case 'finish-step': {
        const { finishReason: reason, rawFinishReason: stated } = event
        const complete =
          ['stop', 'tool-calls', 'length', 'content-filter'].includes(reason) || (reason === 'other' && stated)
        if (!complete) throw new Error(stated ?? 'the stream ended early')
        return { reason, usage: priced(event.usage, request.model) }
      }
    }
  }
  signal.throwIfAborted()
  throw new Error('the stream ended early')
}

function priced(usage: LanguageModelUsage, { id, prices }: ModelAccess): Usage {
  const { inputTokens = 0, outputTokens = 0 } = usage
  const { cacheReadTokens: cachedTokens = 0, cacheWriteTokens = 0 } = usage.inputTokenDetails
  // Anthropic charges a quarter more for input that it writes to its five-minute cache.
  const charged = inputTokens - cachedTokens + (id.startsWith('anthropic/') ? cacheWriteTokens / 4 : 0)
  const dollars = prices && (charged * prices.input + cachedTokens * prices.cached + outputTokens * prices.output) / 1e6
  return { inputTokens, cachedTokens, outputTokens, dollars }
}
