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
    const { id, rule } = approval
    const always = rule === null ? '' : `, a = always allow "${oneLine(rule)}"`
    const question = visibleText(`${describe(approval)}\n[y = yes${always}, N = no, or type why not] `)
    // Without `terminal`, the line is edited by the terminal itself, so Ctrl-C stays a signal.
    const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: false })
    const endOfInput = new Promise<string>((resolve) => reader.on('close', () => resolve('')))
    try {
      const typed = process.stdin.readableEnded
        ? ''
        : await Promise.race([reader.question(question, { signal }), endOfInput])
      const word = typed.trim().toLowerCase()
      const isAlways = rule !== null && ['a', 'always'].includes(word)
      const decision = isAlways ? 'always' : ['y', 'yes'].includes(word) ? 'allow' : 'deny'
      const hasReason = decision === 'deny' && !['n', 'no', 'a', 'always'].includes(word)
      await this.#cli.api.inbox.answer({ id, decision, ...(hasReason && { reason: typed }) })
    } finally {
      reader.close()
    }
  }
}

/** The call comes last, so that a long reason cannot push it off the screen. */
function describe(approval: Approval): string {
  const { tool, title, detail, outside, noSandbox } = approval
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
