import { PleachError } from './errors.ts'
import type { Branch } from './sessions.ts'

/** A branch by its id, its name, or a label that only one open branch has. */
export function findBranch<Found extends Pick<Branch, 'id' | 'name' | 'label' | 'status'>>(
  all: readonly Found[],
  name: string,
): Found {
  const labelled = all.filter(({ label }) => label === name)
  const open = labelled.filter(({ status }) => status !== 'merged' && status !== 'discarded')
  const named = all.filter((branch) => branch.id === name || branch.name === name)
  const matches = [named, open, labelled].find((some) => some.length > 0) ?? []
  if (matches[0] && matches.length === 1) return matches[0]
  const names = (matches.length > 0 ? matches : all).map((branch) => branch.name).join(', ')
  throw matches.length > 0
    ? new PleachError(
        'InvalidInputError',
        `Several branches are labelled "${name}": ${names}. Give one of these names.`,
      )
    : new PleachError('NotFoundError', `This session has no branch "${name}". It has: ${names}.`)
}
