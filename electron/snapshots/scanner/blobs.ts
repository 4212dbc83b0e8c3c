import { hash } from 'node:crypto'
import type { Stats } from 'node:fs'
import { contentOf, readInto } from '../disk.ts'
import { type GitObject, gitObject } from '../store/objects.ts'

/** Most files fit, and most are in the store already, so that they never need a buffer of their own. */
const shared = Buffer.allocUnsafeSlow(1 << 18)

/** Reads a file or a link. `keep` must be called, if at all, before the next is read. */
export function readBlob(place: string | Buffer, stats: Stats): { id: string; keep(): GitObject } | undefined {
  const start = shared.write(`blob ${stats.size}\0`)
  const end = start + stats.size
  // The byte beyond its end shows whether it has grown.
  if (stats.isFile() && end < shared.length && readInto(place, stats, shared.subarray(start, end + 1)) === stats.size) {
    const id = hash('sha1', shared.subarray(0, end))
    return { id, keep: () => ({ id, type: 'blob', bytes: Buffer.from(shared.subarray(start, end)) }) }
  }
  const content = contentOf(place, stats)
  const blob = content && gitObject('blob', content)
  return blob && { id: blob.id, keep: () => blob }
}
