import { createInterface } from 'node:readline/promises'
import { wishOf } from '../../shared/approval-words.ts'
import { messageOf } from '../../shared/errors.ts'
import type { Approval } from '../../shared/sessions.ts'
import type { Invocation } from './invocation.ts'
import { oneLine, visibleText } from '../system/plain-text.ts'

/** Asks about approvals on the terminal, one at a time, and drops those that are answered in the window. */
export class ApprovalPrompt {
  readonly #cli: Invocation
  readonly #beforeAsking: () => void
  readonly #known = new Map<string, AbortController>()
  #queue = Promise.resolve()

  constructor(cli: Invocation, beforeAsking: () => void) {
    this.#cli = cli
    this.#beforeAsking = beforeAsking
  }

  /** Takes all the approvals that are waiting now. */
  update(waiting: readonly Approval[]): void {
    for (const [id, question] of this.#known) {
      if (!waiting.some((approval) => approval.id === id)) question.abort()
    }
    for (const approval of waiting.filter(({ id }) => !this.#known.has(id))) {
      const question = new AbortController()
      this.#known.set(approval.id, question)
      this.#queue = this.#queue
        .then(() => this.#ask(approval, question.signal))
        .catch((error: unknown) => {
          if (!question.signal.aborted) this.#cli.warn(messageOf(error))
        })
    }
  }

  async #ask(approval: Approval, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return
    this.#beforeAsking()
    const { id, kind, rule, choices = [] } = approval
    const question = visibleText(`${describe(approval)}\n[${waysToAnswer(approval)}] `)
    // Without `terminal`, the line is edited by the terminal itself, so Ctrl-C stays a signal.
    const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: false })
    const endOfInput = new Promise<string>((resolve) => reader.on('close', () => resolve('')))
    try {
      const typed = process.stdin.readableEnded
        ? ''
        : await Promise.race([reader.question(question, { signal }), endOfInput])
      const word = typed.trim().toLowerCase()
      if (kind === 'question' && word) {
        const picked = /^\d+$/.test(word) && !choices.includes(word) ? choices[Number(word) - 1] : undefined
        await this.#cli.api.inbox.reply({ id, text: picked ?? typed })
        return
      }
      const isAlways = rule !== null && ['a', 'always'].includes(word)
      const decision = isAlways ? 'always' : ['y', 'yes'].includes(word) ? 'allow' : 'deny'
      const hasReason = decision === 'deny' && !['n', 'no', 'a', 'always'].includes(word)
      await this.#cli.api.inbox.answer({ id, decision, ...(hasReason && { reason: typed }) })
    } finally {
      reader.close()
    }
  }
}

function waysToAnswer({ kind, rule, choices = [] }: Approval): string {
  if (kind === 'plan') return 'y = accept, N = no, or type what to change'
  if (kind === 'question')
    return `${choices.length > 0 ? 'a number, or ' : ''}your answer; Enter leaves it to the agent`
  return `y = yes${rule === null ? '' : `, a = always allow "${oneLine(rule)}"`}, N = no, or type why not`
}

/** The call comes last, so that a long reason cannot push it off the screen. */
function describe(approval: Approval): string {
  const { kind, tool, title, detail, outside, noSandbox, choices = [] } = approval
  if (kind === 'plan') return `${detail}\n${title}`
  if (kind === 'question')
    return [detail, ...choices.map((choice, index) => `  ${index + 1}. ${oneLine(choice)}`)].join('\n')
  const wish = wishOf(approval)
  const lines = wish
    ? [`The agent ${oneLine(wish.wants)}.`, outside && `Its reason: ${oneLine(outside)}`, wish.consequence, wish.call]
    : [
        noSandbox && `No sandbox can start, so this would run unconfined. ${noSandbox.problem} ${noSandbox.remedy}`,
        `Allow ${oneLine(tool)}?`,
        detail || title,
      ]
  return lines.filter(Boolean).join('\n')
}
