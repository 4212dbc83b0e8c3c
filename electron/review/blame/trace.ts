import type { Hunk } from '../../../shared/files.ts'
import { lineAcross } from '../../../shared/hunk-lines.ts'
import type { Revision } from './history.ts'

export type Compare = (pairs: readonly (readonly [older: string, newer: string])[]) => Promise<Hunk[][]>

interface Line {
  /** Its place in the file that is asked about, from 0. */
  readonly index: number
  /** Its number in the revision that it has been followed to. */
  readonly number: number
}

/** Git's start costs more than its comparisons, so it gets those that are likely to come next as well. */
const comparedAhead = 200

/** Follows each line of a revision back for as long as a source has it. Answers with the turns at which they end. */
export async function trace(start: Revision, texts: readonly string[], compare: Compare): Promise<(string | null)[]> {
  const turnIds: (string | null)[] = texts.map(() => null)
  const compared = new Map<string, Hunk[]>()

  async function compareFrom(revision: Revision): Promise<void> {
    const pairs = new Map<string, [string, string]>()
    for (let next: Revision | undefined = revision; next && pairs.size < comparedAhead;) {
      const sources: Revision[] = await next.sources()
      for (const { blob } of next === revision ? sources : sources.slice(0, 1))
        if (blob !== next.blob && !compared.has(blob + next.blob)) pairs.set(blob + next.blob, [blob, next.blob])
      next = sources[0]
    }
    const hunks = await compare([...pairs.values()])
    for (const [index, key] of [...pairs.keys()].entries()) compared.set(key, hunks[index] ?? [])
  }

  function withoutChance(shared: readonly Line[]): Line[] {
    const runs = Map.groupBy(shared, ({ index }, position) => index - position)
    return [...runs.values()].filter((run) => run.some(({ index }) => /[\p{L}\p{N}]/u.test(texts[index] ?? ''))).flat()
  }

  // Cheaper than a set for each step, of which a long file's history has thousands.
  const passedIn = new Uint32Array(texts.length)
  let step = 1
  const waiting: [Revision, Line[]][] = [[start, texts.map((_, index) => ({ index, number: index + 1 }))]]
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    let [revision, lines] = next
    for (const source of await revision.sources()) {
      if (lines.length === 0) break
      const key = source.blob + revision.blob
      if (source.blob !== revision.blob && !compared.has(key)) await compareFrom(revision)
      const hunks = compared.get(key) ?? []
      const shared: Line[] = []
      for (const { index, number } of lines) {
        const there = lineAcross(hunks, 'after', number)
        if (there !== null) shared.push({ index, number: there })
      }
      const passed = source.isGuess ? withoutChance(shared) : shared
      if (passed.length > 0) waiting.push([source, passed])
      for (const { index } of passed) passedIn[index] = step
      lines = lines.filter(({ index }) => passedIn[index] !== step)
      step++
    }
    for (const { index } of lines) turnIds[index] = revision.turnId ?? null
  }
  return turnIds
}
