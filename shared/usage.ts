import type { Usage } from './messages.ts'

export const noUsage: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, dollars: null }

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    dollars: a.dollars === null && b.dollars === null ? null : (a.dollars ?? 0) + (b.dollars ?? 0),
  }
}
