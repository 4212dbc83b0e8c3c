import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { maskSecrets } from '../secrets.ts'
import { quoteGuide } from './system-prompt.ts'
import type { Call } from './tools/tool.ts'

const mostWords = 50

/** The files and folders that a shell line names. */
export function pathsNamedIn(line: string, cwd: string): string[] {
  const words = line.split(/[\s"'`;&|<>()=]+/, mostWords).filter(Boolean)
  return words.map((word) => resolve(cwd, word)).filter(existsSync)
}

/**
 * The instructions for the paths that a call has touched, unless the conversation has them. They go in its result, which
 * keeps the system prompt the same, and shows later what the model had.
 */
export async function guidesAfter(call: Call): Promise<string> {
  const { touched, host, job, reply, limit, secretWatch } = call
  // Only a stop fails this, and the call has done its work all the same.
  const guides = touched.size > 0 ? await host.guidesFor([...touched]).catch(() => []) : []
  if (guides.length === 0) return ''
  await secretWatch.refresh()
  const parts = [
    ...job.messages.flatMap((message) => (message.role === 'assistant' ? message.parts : [])),
    ...reply.parts,
  ]
  return guides
    .map((guide) => maskSecrets(`\n\n[Pleach] ${quoteGuide(guide)}`, call.secrets))
    .map((text) =>
      text.length > limit ? `${text.slice(0, limit)}\n[Cut for length; read the file for the rest.]` : text,
    )
    .filter((text) => !parts.some((part) => part.type === 'tool' && part.output.includes(text)))
    .join('')
}
