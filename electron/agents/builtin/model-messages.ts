import type { AssistantContent, ModelMessage, ToolResultPart } from 'ai'
import { isPlainObject, sumBy } from 'es-toolkit'
import type { ContextMessage, Image, Part, ToolPart } from '../../../shared/messages.ts'
import type { Client, ProviderOptions } from './clients.ts'

type ReplyContent = Exclude<AssistantContent, string>

/** Anthropic caches a prompt only up to a mark; the others need none, and ignore it. */
export const cacheMark: ProviderOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } }

/** The history in the SDK's form: each step is one reply, followed by exactly one result for each of its calls. */
export function toModelMessages(history: readonly ContextMessage[], toolImages?: Client['toolImages']): ModelMessage[] {
  const shown = new Set(toolImagesOf(history))
  const ofStep = (parts: readonly Part[]): ModelMessage[] => stepMessages(parts, shown, toolImages)
  const messages = history.flatMap((message): ModelMessage[] => {
    if (message.role === 'assistant') {
      return [...Map.groupBy(message.parts, (part) => part.step).values()].flatMap(ofStep)
    }
    const images = message.images.map(filePart)
    const text = message.text.trim() === '' ? [] : [{ type: 'text' as const, text: message.text.toWellFormed() }]
    return images.length + text.length > 0 ? [{ role: 'user', content: [...images, ...text] }] : []
  })
  const last = messages.at(-1)
  if (last) last.providerOptions = cacheMark
  return messages
}

/** Providers limit the images in a request. Old ones go ten at a time, so that the cached start seldom changes. */
function toolImagesOf(history: readonly ContextMessage[]): Image[] {
  const parts = history.flatMap((message) => (message.role === 'assistant' ? message.parts : []))
  const images = parts.flatMap((part) => (part.type === 'tool' && part.image) || [])
  return images.slice(Math.max(0, Math.floor(images.length / 10) - 1) * 10)
}

/** A rough count, for what the provider has not counted yet. */
export function estimateTokens(history: readonly ContextMessage[]): number {
  const tokensPerImage = 1500
  const lengthOf = (part: Part): number => {
    if (part.type === 'tool') return JSON.stringify(part.input ?? {}).length + part.output.length
    return part.type === 'text' ? part.text.length : 0
  }
  const ofToolImages = toolImagesOf(history).length * tokensPerImage
  return (
    ofToolImages +
    sumBy(history, (message) =>
      message.role === 'user'
        ? Math.ceil(message.text.length / 4) + message.images.length * tokensPerImage
        : Math.ceil(sumBy(message.parts, lengthOf) / 4),
    )
  )
}

function filePart({ mediaType, base64 }: Image): {
  type: 'file'
  mediaType: string
  data: { type: 'data'; data: string }
} {
  return { type: 'file', mediaType, data: { type: 'data', data: base64 } }
}

function stepMessages(parts: readonly Part[], shown: ReadonlySet<Image>, place: Client['toolImages']): ModelMessage[] {
  const content = parts.flatMap(replyContent)
  // Providers refuse reasoning that leads to nothing, which is what a stop in mid-thought leaves.
  while (content.at(-1)?.type === 'reasoning') content.pop()
  if (content.length === 0) return []
  const calls = parts.filter((part) => part.type === 'tool')
  const messages: ModelMessage[] = [{ role: 'assistant', content }]
  if (calls.length > 0) messages.push({ role: 'tool', content: calls.map((call) => resultOf(call, shown, place)) })
  const following = calls.flatMap(({ name, title, image }) =>
    place === 'after-results' && image && shown.has(image)
      ? [{ type: 'text' as const, text: `[Pleach] The image from ${name} ${title}:`.toWellFormed() }, filePart(image)]
      : [],
  )
  if (following.length > 0) messages.push({ role: 'user', content: following })
  return messages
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

function resultOf(part: ToolPart, shown: ReadonlySet<Image>, place: Client['toolImages']): ToolResultPart {
  const { image, status } = part
  const note = image && !shown.has(image) ? '\n[The image is left out, since there are many newer ones.]' : ''
  const text = (part.output.toWellFormed() || '(no output)') + note
  const output: ToolResultPart['output'] =
    image && shown.has(image) && !place
      ? { type: 'content', value: [{ type: 'text', text }, filePart(image)] }
      : { type: status === 'done' ? 'text' : 'error-text', value: text }
  return { type: 'tool-result', ...identityOf(part), output }
}

/** The call may come from another provider or agent, whose ids and names this one would refuse. */
function identityOf({ callId, name }: ToolPart): { toolCallId: string; toolName: string } {
  const safe = (text: string): string => text.replaceAll(/[^\w-]/g, '_').slice(-64) || 'unnamed'
  return { toolCallId: safe(callId), toolName: safe(name) }
}
