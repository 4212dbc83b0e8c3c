import { gitIn, type Checkout } from '../checkout.ts'
import { blendBytes } from './blend.ts'

/** A path in an index or a tree. Where it is absent, the mode and the id are zeros. */
export interface Entry {
  readonly path: string
  readonly mode: string
  readonly id: string
}

const isFile = ({ mode }: Entry): boolean => mode.startsWith('100')

export async function writeEntries(checkout: Checkout, entries: readonly Entry[]): Promise<void> {
  const input = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join('')
  if (input) await gitIn(checkout, ['update-index', '-z', '--index-info'], { input })
}

async function readDiff(checkout: Checkout, args: readonly string[]): Promise<{ before: Entry; after: Entry }[]> {
  const { stdout } = await gitIn(checkout, [...args, '--raw', '--no-renames', '-z', '--'])
  return [...stdout.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, oldMode = '', mode = '', oldId = '', id = '', path = '']) => ({
      before: { path, mode: oldMode, id: oldId },
      after: { path, mode, id },
    }),
  )
}

/**
 * Has the index follow HEAD from one tree to another. What the user has staged stays on top, or as it is where the two
 * overlap. Answers with the entries that it replaced.
 */
export async function carryIndex(checkout: Checkout, from: string, to: string): Promise<Entry[]> {
  const differences = await readDiff(checkout, ['diff-index', '--cached', '--ita-invisible-in-index', from])
  const staged = new Map(differences.map(({ after }) => [after.path, after]))
  const read = async ({ id }: Entry): Promise<Buffer> => (await gitIn(checkout, ['cat-file', 'blob', id])).bytes
  const [replaced, entries]: [Entry[], Entry[]] = [[], []]
  for (const { before, after } of await readDiff(checkout, ['diff-tree', '-r', from, to])) {
    const own = staged.get(after.path)
    replaced.push(own ?? before)
    if (!own) entries.push(after)
    else if ([own, before, after].every(isFile)) {
      const input = await blendBytes(await read(own), await read(before), await read(after))
      const id = input && (await gitIn(checkout, ['hash-object', '-w', '--stdin'], { input })).stdout.trim()
      if (id) entries.push({ ...(own.mode === before.mode ? after : own), id })
    }
  }
  await writeEntries(checkout, entries)
  return replaced
}
