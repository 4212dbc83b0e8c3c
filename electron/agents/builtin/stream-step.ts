import { jsonSchema, streamText, tool, type FinishReason, type LanguageModelUsage } from 'ai'
import type { ContextMessage, Part, Usage } from '../../../shared/messages.ts'
import type { Instructions, ModelAccess } from '../turn.ts'
import type { Client } from './clients.ts'
import { cacheMark, toModelMessages } from './model-messages.ts'
import type { Reply } from './reply.ts'

// The SDK would print a warning for each setting that a model lacks; no one reads this process's output.
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false })

export interface Step {
  readonly number: number
  readonly model: ModelAccess
  readonly client: Client
  readonly instructions: Instructions
  readonly history: readonly ContextMessage[]
}

export interface StepEnd {
  readonly reason: FinishReason
  readonly usage: Usage
}

/** Makes one model call and streams it into `reply`. Throws unless the provider said that the reply is complete. */
export async function streamStep(step: Step, reply: Reply, signal: AbortSignal): Promise<StepEnd> {
  const { system, tools } = step.instructions
  const { stream } = streamText({
    ...step.client,
    instructions: { role: 'system', content: system, providerOptions: cacheMark },
    messages: toModelMessages(step.history),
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

  for await (const event of stream) {
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'text' : 'reasoning'
        const index = placeOf(`${type} ${event.id}`, () => reply.add({ type, step: step.number, text: '' }))
        if ('text' in event) reply.append(index, event.text)
        keep(index, event.providerMetadata)
        if (event.type.endsWith('-end')) places.delete(`${type} ${event.id}`)
        break
      }
      case 'tool-input-start':
        placeOf(`tool ${event.id}`, () => reply.addCall(step.number, event.id, event.toolName))
        break
      case 'tool-call': {
        const { toolCallId, toolName, input } = event
        const index = placeOf(`tool ${toolCallId}`, () => reply.addCall(step.number, toolCallId, toolName))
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
        return { reason, usage: priced(event.usage, step.model) }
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
