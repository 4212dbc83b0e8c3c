import type { AssistantContent, ModelMessage, ToolResultPart } from 'ai'
import { isPlainObject, sumBy } from 'es-toolkit'
import type { ContextMessage, Part, ToolPart } from '../../../shared/messages.ts'
import type { ProviderOptions } from './clients.ts'

type ReplyContent = Exclude<AssistantContent, string>

/** Anthropic caches a prompt only up to a mark; the others need none, and ignore it. */
export const cacheMark: ProviderOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } }

/** The history in the SDK's form: each step is one reply, followed by exactly one result for each of its calls. */
export function toModelMessages(history: readonly ContextMessage[]): ModelMessage[] {
  const messages = history.flatMap((message): ModelMessage[] => {
    if (message.role === 'assistant') {
      return [...Map.groupBy(message.parts, (part) => part.step).values()].flatMap(stepMessages)
    }
    const images = message.images.map(({ mediaType, base64 }) => ({ type: 'file' as const, mediaType, data: base64 }))
    const text = message.text.trim() === '' ? [] : [{ type: 'text' as const, text: message.text.toWellFormed() }]
    return images.length + text.length > 0 ? [{ role: 'user', content: [...images, ...text] }] : []
  })
  const last = messages.at(-1)
  if (last) last.providerOptions = cacheMark
  return messages
}

/** A rough count, for what the provider has not counted yet. */
export function estimateTokens(history: readonly ContextMessage[]): number {
  const tokensPerImage = 1500
  const lengthOf = (part: Part): number => {
    if (part.type === 'tool') return JSON.stringify(part.input ?? {}).length + part.output.length
    return part.type === 'text' ? part.text.length : 0
  }
  return sumBy(history, (message) =>
    message.role === 'user'
      ? Math.ceil(message.text.length / 4) + message.images.length * tokensPerImage
      : Math.ceil(sumBy(message.parts, lengthOf) / 4),
  )
}

function stepMessages(parts: readonly Part[]): ModelMessage[] {
  const content = parts.flatMap(replyContent)
  // Providers refuse reasoning that leads to nothing, which is what a stop in mid-thought leaves.
  while (content.at(-1)?.type === 'reasoning') content.pop()
  if (content.length === 0) return []
  const results = parts.filter((part) => part.type === 'tool').map(resultOf)
  return [{ role: 'assistant', content }, ...(results.length > 0 ? [{ role: 'tool' as const, content: results }] : [])]
}

function replyContent(part: Part): ReplyContent {
  const providerOptions = part.providerData as ProviderOptions | undefined
  if (part.type === 'reasoning') return [{ type: 'reasoning', text: part.text, providerOptions }]
  if (part.type === 'text') return part.text.trim() ? [{ type: 'text', text: part.text, providerOptions }] : []
  if (part.type !== 'tool') return []
  return [
    { type: 'tool-call', ...identityOf(part), input: isPlainObject(part.input) ? part.input : {}, providerOptions },
  ]
}

function resultOf(part: ToolPart): ToolResultPart {
  const type = part.status === 'done' ? 'text' : 'error-text'
  return {
    type: 'tool-result',
    ...identityOf(part),
    output: { type, value: part.output.toWellFormed() || '(no output)' },
  }
}

/** The call may come from another provider or agent, whose ids and names this one would refuse. */
function identityOf({ callId, name }: ToolPart): { toolCallId: string; toolName: string } {
  const safe = (text: string): string => text.replaceAll(/[^\w-]/g, '_').slice(-64) || 'unnamed'
  return { toolCallId: safe(callId), toolName: safe(name) }
}
