import { dirname } from 'node:path'
import { splitWords } from '../../../shared/split-words.ts'
import type { Command } from './commands.ts'

const placeholder = /\\\$(?:\d|ARGUMENTS)|\$\$|\$ARGUMENTS\[(\d+)\]|\$(\d+)\b|\$\{(CLAUDE_\w+)\}|\$([A-Za-z_]\w*)/g
const shellLine = /^```![ \t]*\n([^]*?)\n```|(?<=^|\s)!`([^`\n]+)`/gm

export interface Expansion {
  readonly text: string
  /** The shell lines whose output it asks for. Nothing here runs them. */
  readonly commandLines: readonly string[]
}

/** What the model is given for a prompt that starts with a command. Null for any other, such as one that starts with a path. */
export function expand(prompt: string, commands: readonly Command[], root: string): Expansion | null {
  const [, name, typed = ''] = /^\/([^\s/]+)(?:\s+([^]*))?$/.exec(prompt.trim()) ?? []
  // `/review` does for `/git:review`, where no other has that name.
  const fitting = commands.filter((each) => each.name.endsWith(`:${name}`))
  const command = commands.find((each) => each.name === name) ?? (fitting.length === 1 ? fitting[0] : undefined)
  if (!name || !command) return null

  const { fill, isSpent } = argumentsFor(command, typed, root)
  const commandLines: string[] = []
  // In one pass, so that an argument is never taken for a placeholder or a shell line.
  const pieces = new RegExp(`${shellLine.source}|${placeholder.source}`, 'gm')
  const body = command.body.replace(pieces, (match, block?: string, inline?: string) => {
    const line = block ?? inline
    if (line === undefined) return fill(match)
    commandLines.push(fill(line))
    return `(the output of \`${commandLines.at(-1)}\`)`
  })
  const notes = [
    !isSpent() && `ARGUMENTS: ${typed}`,
    command.kind === 'skill' && `[Pleach] This skill's files are in ${dirname(command.real)}.`,
    commandLines.length > 0 && '[Pleach] Where the output of such a command does not follow, run it yourself first.',
  ]
  return { text: [body, ...notes].filter(Boolean).join('\n\n'), commandLines }
}

/** `isSpent` says whether all that was typed has found a place. */
function argumentsFor(
  { name, body, parameters, real }: Command,
  typed: string,
  root: string,
): { fill: (text: string) => string; isSpent: () => boolean } {
  const words = splitWords(typed)
  const unused = new Set(words.keys())
  const isCodex = name.startsWith('prompts:')
  // Claude Code counts from $0 today. It once counted from $1, as Codex does, and most commands are written so.
  const first = !isCodex && /\$0\b|\$ARGUMENTS\[/.test(body) ? 0 : 1
  const folders: Record<string, string> = { CLAUDE_SKILL_DIR: dirname(real), CLAUDE_PROJECT_DIR: root }
  const take = (index: number): string | undefined => {
    unused.delete(index)
    return words[index]
  }
  const named = (variable: string): string | undefined => {
    if (variable === 'ARGUMENTS') {
      unused.clear()
      return typed
    }
    if (parameters.includes(variable)) return take(parameters.indexOf(variable)) ?? ''
    return isCodex
      ? take(words.findIndex((word) => word.startsWith(`${variable}=`)))?.slice(variable.length + 1)
      : undefined
  }
  const valueOf = (match: string, index?: string, position?: string, folder?: string, variable?: string): string => {
    if (index !== undefined) return take(Number(index)) ?? match
    if (position !== undefined) return take(Number(position) - first) ?? match
    if (folder !== undefined) return folders[folder] ?? match
    if (variable !== undefined) return named(variable) ?? match
    return match === '$$' && !isCodex ? match : match.slice(1)
  }
  return { fill: (text) => text.replace(placeholder, valueOf), isSpent: () => unused.size === 0 }
}
