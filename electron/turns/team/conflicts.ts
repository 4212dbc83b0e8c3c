import { PleachError } from '../../../shared/errors.ts'
import type { Conflict, Resolution } from '../../../shared/files.ts'
import { isPlainEdit } from '../../agents/approval-rules.ts'
import { secretMask } from '../../agents/secrets.ts'
import type { ConflictChoice } from '../../agents/turn.ts'
import type { Store } from '../../snapshots/store.ts'
import { decode } from '../../system/encoding.ts'

const linesAround = 3
const longestRegions = 12_000

interface Marked {
  /** Each with its line end. */
  readonly lines: string[]
  readonly regions: { readonly start: number; readonly end: number }[]
}

async function readMarked(store: Store, { path, marked, spans = [] }: Conflict): Promise<Marked | null> {
  if (!marked || spans.length === 0) return null
  const lines = decode(await store.readBlob(marked), path).text.split(/(?<=\n)/)
  const regions = spans.map(({ line, sides }) => ({
    start: line,
    end: sides.reduce((end, side) => end + side.lines + 1, line + 1),
  }))
  return { lines, regions }
}

/** A conflict with its regions, as a model needs it to choose. */
export async function describeConflict(store: Store, conflict: Conflict, isSecret: boolean): Promise<string> {
  const heading = `- ${conflict.path}: ${conflict.description}`
  const marked = isSecret ? null : await readMarked(store, conflict)
  if (!marked) return `${heading} Choose a side.`
  const { lines, regions } = marked
  const text = regions
    .map(({ start, end }, index) => {
      const from = Math.max(start - linesAround, regions[index - 1]?.end ?? 0)
      const to = Math.min(end + linesAround, regions[index + 1]?.start ?? Infinity)
      return `Region ${index + 1}, from line ${from + 1}:\n${lines.slice(from, to).join('').trimEnd()}`
    })
    .join('\n')
  if (text.length <= longestRegions) return `${heading}\n${text}`
  return `${heading} Its regions are too long to show. Choose a side, and edit the file after the merge.`
}

/** A model's choice for one conflict, as the merge takes it. */
export async function toResolution(store: Store, conflict: Conflict, choice: ConflictChoice): Promise<Resolution> {
  const { path, side, regions: texts = [] } = choice
  const invalid = (cause: string): PleachError =>
    new PleachError('InvalidInputError', `Cannot resolve ${path}: ${cause}`)
  const marked = await readMarked(store, conflict)
  // In a text, a side wins only where the two disagree.
  const won = side === 'ours' ? 'keep' : 'take'
  if (side) return marked ? { hunks: marked.regions.map(() => won) } : won
  // Writing such a file takes the user's leave, which a merge does not ask for.
  if (!marked || !isPlainEdit(path)) throw invalid('only a side can be chosen for it.')
  const { lines, regions } = marked
  if (texts.length !== regions.length)
    throw invalid(`it has ${regions.length} conflicting regions, not ${texts.length}.`)
  if (texts.some((text) => /^(<{7}|>{7}) /m.test(text))) throw invalid('a region still holds conflict markers.')
  if (texts.some((text) => text.includes(secretMask)))
    throw invalid(`${secretMask} stands for a secret. Choose a side.`)
  const lineEnd = lines[0]?.endsWith('\r\n') ? '\r\n' : '\n'
  for (const [index, { start, end }] of [...regions.entries()].toReversed()) {
    const text = (texts[index] ?? '').replace(/(?<=[^\n])$/, '\n').replaceAll(/\r?\n/g, lineEnd)
    lines.splice(start, end - start, text)
  }
  return { text: lines.join('') }
}
