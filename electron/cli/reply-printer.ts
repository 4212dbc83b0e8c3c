import type { Part } from '../../shared/messages.ts'
import { oneLine, plainText } from '../system/plain-text.ts'
import { lines, messageLines } from './format.ts'
import type { Invocation } from './invocation.ts'

const ticks = { pending: ' ', in_progress: '>', completed: 'x' }

/** Prints a turn as it grows, each piece once: replies and a command's output as the result, the rest as notes. */
export class ReplyPrinter {
  readonly #cli: Invocation
  readonly #isCommand: boolean
  readonly #printed = new Map<string, string>()
  readonly #noted = new Set<string>()
  /** The part whose last line is unfinished. */
  #open: string | null = null

  constructor(cli: Invocation, isCommand: boolean) {
    this.#cli = cli
    this.#isCommand = isCommand
  }

  show(key: string, part: Part): void {
    if (part.type === 'text') this.#print(key, part.text)
    else if (part.type === 'notice') this.#note(key, ...messageLines(part.text))
    else if (part.type === 'news') this.#note(key, ...messageLines(part.text).slice(0, 1))
    else if (part.type === 'plan')
      this.#note(key, ...part.entries.map(({ text, status }) => `  [${ticks[status]}] ${oneLine(text)}`))
    else if (part.type === 'tool' && this.#isCommand) this.#print(key, part.output)
    else if (part.type === 'tool' && part.status !== 'pending') {
      this.#note(key, `> ${part.name} ${part.title}`)
      if (part.status === 'failed' || part.status === 'denied') {
        this.#note(key, `  ${part.status}: ${plainText(part.output).trim().split('\n').at(-1)}`)
      }
    }
  }

  append(key: string, offset: number, text: string): void {
    const printed = this.#printed.get(key)
    if (printed === undefined) return
    const news = text.slice(Math.max(0, printed.length - offset))
    this.#printed.set(key, printed + news)
    this.#write(key, news)
  }

  /** Why the turn waits, as for a quiet model or a rate limit. */
  status(text: string | null): void {
    if (text) this.#note('status', text)
  }

  endLine(): void {
    if (this.#open !== null) this.#cli.write('\n')
    this.#open = null
  }

  #print(key: string, text: string): void {
    const printed = this.#printed.get(key) ?? ''
    // Long output is stored shortened, and what was streamed cannot be taken back.
    if (!text.startsWith(printed)) return
    this.#printed.set(key, text)
    this.#write(key, text.slice(printed.length))
  }

  #write(key: string, text: string): void {
    if (!text) return
    if (this.#open !== key) this.endLine()
    this.#cli.write(text)
    this.#open = text.endsWith('\n') ? null : key
  }

  #note(key: string, ...noted: string[]): void {
    const text = lines(noted)
    if (this.#noted.has(`${key} ${text}`)) return
    this.#noted.add(`${key} ${text}`)
    this.endLine()
    this.#cli.note(text)
  }
}
