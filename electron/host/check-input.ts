import type { z } from 'zod'
import { PleachError } from '../../shared/errors.ts'

/** Fields of text that never reach the system as a path or an argument, where a NUL ends it. */
const freeText = new Set(['after', 'before', 'line', 'original', 'prompt', 'query', 'text'])

/** Refuses what a schema lets through: a NUL, and a field that it would drop, such as a misspelt `dryRun`. */
export function checkInput(schema: z.ZodType, input: unknown): void {
  const { success, data } = schema.safeParse(input)
  // The call's own validation reports the rest.
  if (success) compare(input, data, [])
}

function compare(given: unknown, kept: unknown, path: readonly string[]): void {
  if (typeof given === 'string' && given.includes('\0') && !isFreeText(path)) {
    throw new PleachError('InvalidInputError', `${path.join('.')} cannot hold a NUL character.`)
  }
  if (!isObject(given) || !isObject(kept) || ArrayBuffer.isView(given)) return
  for (const [name, value] of Object.entries(given)) {
    if (Object.hasOwn(kept, name)) compare(value, kept[name], [...path, name])
    else if (value !== undefined) throw unknownField([...path, name].join('.'))
  }
}

function isFreeText(path: readonly string[]): boolean {
  // A merge's `context` holds a text for each branch.
  return freeText.has(path.at(-1) ?? '') || path[0] === 'context'
}

function unknownField(name: string): PleachError {
  return new PleachError(
    'InvalidInputError',
    `This call has no field ${JSON.stringify(name)}, so nothing was done. GET /openapi.json lists its fields.`,
  )
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null
}
