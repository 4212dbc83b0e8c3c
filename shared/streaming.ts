import type { Part } from './messages.ts'

/** `part` with streamed `text` added to its end. */
export function appendToPart(part: Part, text: string): Part {
  if (part.type === 'plan') return part
  return part.type === 'tool' ? { ...part, output: part.output + text } : { ...part, text: part.text + text }
}
