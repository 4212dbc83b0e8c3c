import type { Part } from './messages.ts'

/** The plan, if the part is a call that proposes one. */
export function proposedPlan(part: Part): string | null {
  const input = part.type === 'tool' && part.name === 'propose_plan' ? (part.input as { plan?: unknown } | null) : null
  return typeof input?.plan === 'string' ? input.plan : null
}
