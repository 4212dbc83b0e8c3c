import { addUsage, noUsage } from '../../../shared/usage.ts'
import type { ProviderCalls, Question, WorkEnd } from '../protocol.ts'
import { callModel } from './call-model.ts'
import { clientFor } from './clients.ts'
import { ReplyParts } from '../reply-parts.ts'

const shortestPrompt = 1000

/** One reply without tools. It serves to summarise what has overflowed, so on an overflow it halves the prompt. */
export async function complete(work: Question, host: ProviderCalls, signal: AbortSignal): Promise<WorkEnd> {
  const { model, system } = work
  const client = await clientFor(model, null)
  let { prompt } = work
  let reminder = ''
  let usage = noUsage
  for (;;) {
    const reply = new ReplyParts({ part: () => {}, append: () => {} }, [])
    const history = [{ role: 'user' as const, text: prompt + reminder, images: [] }]
    const end = await callModel({
      step: 0,
      model,
      client,
      instructions: { system, tools: [] },
      history,
      reply,
      host,
      signal,
    })
    if ('kind' in end) {
      if (end.kind !== 'overflow' || prompt.length < shortestPrompt) return { type: 'failed', message: end.message }
      prompt = withoutMiddle(prompt)
      continue
    }
    usage = addUsage(usage, end.usage)
    const text = reply.parts.map((part) => (part.type === 'text' ? part.text : '')).join('')
    if (text.trim() !== '') return { type: 'completed', text, usage }
    if (reminder)
      return { type: 'failed', message: `${model.id} answered with no text. Try again, or pick another model.` }
    // After a long text, a small model may have lost sight of what it was asked, and say nothing.
    reminder = `\n\n${system}`
  }
}

function withoutMiddle(text: string): string {
  return `${text.slice(0, text.length / 6)}\n[The middle is left out for length.]\n${text.slice(-text.length / 3)}`
}
