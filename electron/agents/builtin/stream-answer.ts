import { experimental_streamLanguageModelCall as streamCall, jsonSchema, tool } from 'ai'
import type { FinishReason, LanguageModelUsage } from 'ai'
import { toMerged } from 'es-toolkit'
import type { ContextMessage, Part, Usage } from '../../../shared/messages.ts'
import { longestReply, runaway } from '../output.ts'
import type { ProviderCalls } from '../protocol.ts'
import type { ReplyParts } from '../reply-parts.ts'
import type { Instructions, ModelAccess } from '../turn.ts'
import { requestOptions, type Client } from './clients.ts'
import { fitHistory, fitMessages, fitTools, writtenBy } from './fit-request.ts'
import { cacheMark, toModelMessages } from './model-messages.ts'

export interface ModelCall {
  readonly step: number
  readonly model: ModelAccess
  readonly client: Client
  readonly instructions: Instructions
  readonly history: readonly ContextMessage[]
  /** Takes the answer as it streams. */
  readonly reply: ReplyParts
  readonly host: ProviderCalls
  readonly signal: AbortSignal
}

export interface ModelAnswer {
  readonly reason: FinishReason
  readonly usage: Usage
}

/** A call that Pleach itself gave up, and that would go no better a second time. */
export class GivenUp extends Error {}

const finishes: readonly FinishReason[] = ['stop', 'tool-calls', 'length', 'content-filter']

/** Compatible servers have many words for a good end, such as `eos`. Gemini has one, so any other is a failure. */
function isMishap(reason: string, { id }: ModelAccess): boolean {
  return id.startsWith('google/') || /error|fail|abort|insufficient|length/i.test(reason)
}

/** Makes one request. Throws unless the provider said that the reply is complete. */
export async function streamAnswer(call: ModelCall, onEvent: () => void): Promise<ModelAnswer> {
  const { step, model, client, instructions, reply } = call
  const { concessions } = client
  const history = fitHistory(call.history, model.id, concessions)
  const tools = fitTools(instructions.tools, concessions).map(({ name, description, inputSchema }) => [
    name,
    tool({ description, inputSchema: jsonSchema(inputSchema), strict: false }),
  ])
  const { stream } = await streamCall({
    ...(await requestOptions(model, client)),
    instructions: { role: 'system', content: instructions.system, providerOptions: cacheMark },
    messages: fitMessages(toModelMessages(history, client.toolImages), concessions),
    tools: Object.fromEntries(tools),
    abortSignal: call.signal,
  })

  /** The place in the reply of each part that is still streaming. */
  const places = new Map<string, number>()
  const placeOf = (key: string, ends: boolean, add: () => number): number => {
    const index = places.get(key) ?? add()
    if (ends) places.delete(key)
    else places.set(key, index)
    return index
  }
  const author = writtenBy(model.id)
  const keep = (index: number, data: Part['providerData']): void => {
    if (data) reply.update(index, { providerData: toMerged(reply.parts[index]?.providerData ?? author, data) })
  }

  let length = 0
  for await (const event of stream) {
    onEvent()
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
        const index = placeOf(`${type} ${event.id}`, event.type.endsWith('-end'), () =>
          reply.add({ type, step, text: '', ...(type === 'reasoning' && { providerData: author }) }),
        )
        if ('text' in event) reply.append(index, event.text)
        keep(index, event.providerMetadata)
        break
      }
      case 'tool-input-start':
        placeOf(`tool ${event.id}`, false, () => reply.addCall(step, event.id, event.toolName))
        break
      case 'tool-call': {
        const index = placeOf(`tool ${event.toolCallId}`, true, () =>
          reply.addCall(step, event.toolCallId, event.toolName),
        )
        reply.update(index, { input: event.input })
        keep(index, event.providerMetadata)
        break
      }
      case 'error':
        throw event.error
      case 'model-call-end': {
        const { finishReason: reason, rawFinishReason: stated } = event
        const complete = finishes.includes(reason) || (reason === 'other' && stated && !isMishap(stated, model))
        if (!complete) throw new Error(stated ?? 'the stream ended early')
        return { reason, usage: priced(event.usage, model) }
      }
    }
  }
  throw new Error('the stream ended early')
}

function priced(usage: LanguageModelUsage, { prices }: ModelAccess): Usage {
  const { inputTokens = 0, outputTokens = 0 } = usage
  const { cacheReadTokens: cachedTokens = 0, cacheWriteTokens: written = 0 } = usage.inputTokenDetails
  const tokens = { inputTokens, cachedTokens, outputTokens }
  const price = prices?.findLast(({ above }) => above < inputTokens) ?? prices?.[0]
  if (!price) return { ...tokens, dollars: null }
  const fresh = inputTokens - cachedTokens - written
  const input = fresh * price.input + cachedTokens * price.cached + written * price.written
  return { ...tokens, dollars: (input + outputTokens * price.output) / 1e6 }
}
