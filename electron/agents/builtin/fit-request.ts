import { hash } from 'node:crypto'
import type { ModelMessage } from 'ai'
import { isPlainObject, omit } from 'es-toolkit'
import type { ContextMessage, Part } from '../../../shared/messages.ts'
import { parseModelId } from '../providers/catalog.ts'
import type { Instructions } from '../turn.ts'
import type { Concessions } from './concessions.ts'
import { withMentionsInPrompts } from './mentions.ts'

// A conversation moves between models and providers. These give each request the form that its own takes.

const noImage = '\n[An image is left out here, because the provider refused it.]'
const mostTools = 128

/** Marks a part's reasoning and signatures as this model's. To any other they are noise or an error. */
export function writtenBy(model: string): NonNullable<Part['providerData']> {
  return { pleach: { model } }
}

export function fitHistory(history: readonly ContextMessage[], model: string, made: Concessions): ContextMessage[] {
  return withMentionsInPrompts(history).map((message): ContextMessage => {
    if (message.role === 'assistant')
      return { ...message, parts: message.parts.flatMap((part) => fitPart(part, model, made)) }
    const images = message.images.filter((image) => !made.leftOut.has(image))
    return { ...message, images, text: message.text + noImage.repeat(message.images.length - images.length) }
  })
}

function fitPart(part: Part, model: string, { leftOut, quirks }: Concessions): Part[] {
  const data = part.providerData ?? {}
  // Format 5 did not record the model, only its provider.
  const isOwn = data.pleach ? data.pleach.model === model : parseModelId(model).provider in data
  const providerData = isOwn && !leftOut.has(part) ? omit(data, ['pleach']) : undefined
  if (part.type === 'reasoning' && (!providerData || quirks.has('no-reasoning-back'))) return []
  if (part.type !== 'tool') return [{ ...part, providerData }]
  const callId = quirks.has('short-ids') ? hash('sha256', part.callId).slice(0, 9) : part.callId
  const unseen = part.image && leftOut.has(part.image) && { image: undefined, output: part.output + noImage }
  return [{ ...part, providerData, callId, ...unseen }]
}

export function fitMessages(messages: readonly ModelMessage[], { quirks }: Concessions): ModelMessage[] {
  return messages.flatMap((message, index): ModelMessage[] => {
    if (message.role === 'user' && messages[index - 1]?.role === 'tool' && quirks.has('no-user-after-tool'))
      return [{ role: 'assistant', content: 'Noted.' }, message]
    if (message.role !== 'assistant' || typeof message.content === 'string' || !quirks.has('reasoning-on-calls'))
      return [message]
    const reasons = message.content.some((part) => part.type === 'reasoning' && part.text !== '')
    return [reasons ? message : { ...message, content: [{ type: 'reasoning', text: '…' }, ...message.content] }]
  })
}

export function fitTools(tools: Instructions['tools'], { quirks, looseTools }: Concessions): Instructions['tools'] {
  return tools
    .slice(0, quirks.has('few-tools') ? mostTools : undefined)
    .map(({ name, description, inputSchema: given }) => {
      const inputSchema = withoutLongLimits(given)
      const plain = looseTools.has(name) ? { type: 'object', properties: {} } : asOneObject(inputSchema)
      if (plain === null) return { name, description, inputSchema: { type: 'object', properties: {}, ...inputSchema } }
      const whole = `Its arguments follow this JSON Schema: ${JSON.stringify(inputSchema)}`
      return { name, description: `${description}\n\n${whole}`, inputSchema: plain }
    })
}

/** llama.cpp makes a grammar of the schemas, and cannot with a count in the thousands. The tool still checks its input. */
function withoutLongLimits(schema: object): object {
  const isLong = (name: string, value: unknown): boolean =>
    /^max(Length|Items)$/.test(name) && typeof value === 'number' && value > 1000
  return JSON.parse(JSON.stringify(schema, (name, value) => (isLong(name, value) ? undefined : value))) as object
}

const combinators = ['anyOf', 'oneOf', 'allOf']

/** Anthropic and OpenAI refuse a choice of forms at a schema's top. Null for a schema that has none. */
function asOneObject(schema: object): object | null {
  const top: Record<string, unknown> = { ...schema }
  if (![...combinators, 'not'].some((word) => word in top)) return null
  const forms = [...combinators.flatMap((word) => top[word] ?? []), top].filter(isPlainObject)
  const properties = Object.assign({}, ...forms.map((form) => form.properties))
  return { ...omit(top, [...combinators, 'not']), type: 'object', properties }
}
