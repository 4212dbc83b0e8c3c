import type { ContextMessage, Part } from './messages.ts'

/** What Pleach itself tells the model. */
export function told(text: string): Extract<ContextMessage, { role: 'user' }> {
  return { role: 'user', text: `[Pleach] ${text}`, images: [] }
}

/** A reply as the model has it: for each step, the news that came before it, and then what the model said and did. */
export function replyMessages(parts: readonly Part[]): ContextMessage[] {
  return [...Map.groupBy(parts, (part) => part.step).values()].flatMap((step): ContextMessage[] => {
    const news = step.flatMap((part) => (part.type === 'news' ? told(part.text) : []))
    const own = step.filter((part) => part.type !== 'news')
    // Providers refuse a reply that was cut off while it held only reasoning.
    const isSaid = own.some((part) => part.type === 'tool' || part.type === 'text')
    return isSaid ? [...news, { role: 'assistant', parts: own }] : news
  })
}
