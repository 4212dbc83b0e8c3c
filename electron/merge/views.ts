import type { FileContent } from '../../shared/files.ts'
import { blobOf, type PathChange } from '../snapshots/manifest.ts'
import { ancestorsOf, nameOf, parentOf, pathToBytes } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { gitModeOf } from '../snapshots/store/folder-format.ts'
import { type GitObject, type TreeLine, treeObject } from '../snapshots/store/objects.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { asText, withMark } from '../system/encoding.ts'
import { hunksOf, linesAbove } from './hunks.ts'

export { hunksOf }

const largestText = 2 << 20
const largestImage = 10 << 20

/** By the file's first bytes, in hexadecimal. */
const imageTypes = [
  [/^89504e470d0a1a0a/, 'image/png'],
  [/^ffd8ff/, 'image/jpeg'],
  [/^474946383[79]61/, 'image/gif'],
  [/^52494646.{8}57454250/, 'image/webp'],
  [/^.{8}6674797061766966/, 'image/avif'],
] as const

export async function contentOf(store: Store, blob: string): Promise<FileContent> {
  const bytes = await store.readBlob(blob)
  const size = bytes.length
  const image = imageTypes.find(([start]) => start.test(bytes.toString('hex', 0, 12)))?.[1]
  if (size > (image ? largestImage : largestText)) return { type: 'huge', size }
  if (image) return { type: 'image', size, dataUrl: `data:${image};base64,${bytes.toString('base64')}` }
  const file = asText(bytes)
  return file ? { type: 'text', size, text: withMark(file) } : { type: 'binary', size }
}

/** Where a line of the file after the change was before it; null if the change wrote it. Lines count from 1. */
export async function lineBefore(
  store: Store,
  change: PathChange,
  line: number,
  signal?: AbortSignal,
): Promise<number | null> {
  if (blobOf(change.before) === null) return null
  let shift = 0
  for (const hunk of await hunksOf(store, change, { signal })) {
    const above = linesAbove(hunk.afterStart, hunk.afterLines)
    if (line <= above) break
    if (line <= above + hunk.afterLines) return null
    shift += hunk.beforeLines - hunk.afterLines
  }
  return line + shift
}

/** Plain git trees of one side's files, the top one last. */
function plainTrees(changes: readonly PathChange[], side: 'before' | 'after'): GitObject[] {
  const files = changes.filter((change) => blobOf(change[side]) !== null)
  const folders = [...new Set(['', ...files.flatMap(({ path }) => ancestorsOf(path))])].sort().reverse()
  const lines = new Map(folders.map((folder): [string, TreeLine[]] => [folder, []]))
  const add = (path: string, gitMode: TreeLine['gitMode'], id: string): void => {
    lines.get(parentOf(path))?.push({ gitMode, id, name: pathToBytes(nameOf(path)).toString('latin1') })
  }
  for (const file of files) add(file.path, gitModeOf(file[side]), blobOf(file[side]) ?? '')
  return folders.map((folder) => {
    const tree = treeObject(lines.get(folder) ?? [])
    if (folder !== '') add(folder, '40000', tree.id)
    return tree
  })
}

/** The changes as git prints them. Git shows no folders, and of a mode only whether it is executable. */
export function unifiedDiff(store: Store, changes: readonly PathChange[], signal?: AbortSignal): Promise<string> {
  const sides = [plainTrees(changes, 'before'), plainTrees(changes, 'after')]
  return store.gate.together(async () => {
    await store.writeObjects(sides.flat())
    const tops = sides.map((trees) => trees.at(-1)?.id ?? '')
    const args = ['-c', 'core.quotePath=false', 'diff-tree', '--patch', ...tops]
    return (await gitInStore(store.directory, args, { signal })).stdout
  })
}
