import type { Breakage, CheckState } from './checks.ts'

// Apart from the schemas, which the page's first bundle must not load.

/** Such as "rename and cookies each pass, and fail together". */
export function describeBreakage({ intoId, branchIds }: Breakage, labelOf: (branchId: string) => string): string {
  const ids = branchIds.length > 1 ? branchIds : [...branchIds, intoId]
  return `${new Intl.ListFormat('en').format(ids.map(labelOf))} each pass, and fail together`
}

const longestExcerpt = 6000

/** The end of a check's output, where the verdict is, for a model or a message. */
export function excerptOf({ output }: Pick<CheckState, 'output'>): string {
  return output.length > longestExcerpt ? `[…]\n${output.slice(-longestExcerpt).toWellFormed()}` : output
}
