import { parseArgs } from 'node:util'

export interface Options {
  /** The numbers of files in the two repositories. */
  readonly small: number
  readonly large: number
  readonly rounds: number
  /** Divides the numbers of turns, and the idle time. */
  readonly shrink: number
  /** The peer's executable. */
  readonly opencode: string | undefined
  readonly parts: readonly string[]
}

export function readOptions(): Options {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { quick: { type: 'boolean' }, rounds: { type: 'string' }, opencode: { type: 'string' } },
  })
  const sizes = values.quick ? { small: 100, large: 1000, shrink: 25 } : { small: 5000, large: 50_000, shrink: 1 }
  const rounds = Number(values.rounds ?? 1)
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a whole number above 0.')
  return { ...sizes, rounds, opencode: values.opencode, parts: positionals }
}
