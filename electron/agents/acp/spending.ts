import type * as acp from '@agentclientprotocol/sdk'
import { z } from 'zod'
import { noUsage } from '../../../shared/usage.ts'
import type { TurnHost } from '../turn.ts'

const count = z.number().nonnegative().catch(0)
/** A draft of the protocol, which all four presets follow. */
const Tokens = z.object({
  usage: z.object({
    inputTokens: count,
    outputTokens: count,
    cachedReadTokens: count,
    cachedWriteTokens: count,
    totalTokens: count,
  }),
})

/** Counts one turn's tokens and cost, and holds the agent to the spending cap. */
export class Spending {
  /** What the agent has reported as its session's whole cost. */
  total = 0
  hasReported = false
  readonly #host: Pick<TurnHost, 'usage' | 'dollarsLeft'>
  readonly #overCap = new AbortController()
  #isSpent = Promise.resolve(false)

  constructor(host: Pick<TurnHost, 'usage' | 'dollarsLeft'>) {
    this.#host = host
  }

  /** Aborts when the agent goes on working although the cap is reached. */
  get overCap(): AbortSignal {
    return this.#overCap.signal
  }

  /** True if the total has changed. */
  report({ used, size, cost }: acp.UsageUpdate): boolean {
    const context = size > 0 ? { tokens: used, window: size } : null
    if (cost?.currency !== 'USD' || !(cost.amount >= 0)) return (this.#host.usage(noUsage, context), false)
    // An agent that was started again may count from zero.
    const dollars = cost.amount < this.total ? cost.amount : cost.amount - this.total
    this.total = cost.amount
    this.hasReported = true
    this.#host.usage({ ...noUsage, dollars }, context)
    // It fails only once the turn is stopped.
    this.#isSpent = this.#host.dollarsLeft().then(
      (left) => left !== null && left <= 0,
      () => false,
    )
    return true
  }

  /** A cost that comes as the turn ends must not fail it, so the cap acts only on the agent's next step. */
  noteWork(): void {
    void this.#isSpent.then((isSpent) => isSpent && this.#overCap.abort())
  }

  countTokens(answer: acp.PromptResponse): void {
    const { usage } = Tokens.safeParse(answer).data ?? {}
    if (!usage) return
    const { cachedReadTokens: cachedTokens, totalTokens } = usage
    const withCache = usage.inputTokens + cachedTokens + usage.cachedWriteTokens
    // Agents differ on whether input includes the cache, and output the reasoning. The total tells.
    const inputTokens = totalTokens > 0 && withCache + usage.outputTokens > totalTokens ? usage.inputTokens : withCache
    const outputTokens = Math.max(usage.outputTokens, totalTokens - inputTokens)
    this.#host.usage({ inputTokens, cachedTokens, outputTokens, dollars: null }, null)
  }
}
