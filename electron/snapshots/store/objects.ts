import { createHash, hash } from 'node:crypto'
import { promisify } from 'node:util'
import { deflate, deflateSync } from 'node:zlib'

export interface GitObject {
  readonly id: string
  readonly type: 'blob' | 'tree' | 'commit'
  readonly bytes: Uint8Array
}

/** Git knows this tree in every repository, stored or not. It is also the snapshot of an empty folder. */
export const emptyTree = '4b825dc642cb6eb9a060e54bf8d69288fbee4904'

/** Up to this many objects are written a file each; more share a pack, and so one sync. */
export const looseLimit = 32

/** Copying a small object here costs less than making and collecting a hash object for it. */
const joined = Buffer.alloc(16_384)

export function gitObject(type: GitObject['type'], bytes: Uint8Array): GitObject {
  const header = `${type} ${bytes.length}\0`
  const length = header.length + bytes.length
  if (length > joined.length) return { id: createHash('sha1').update(header).update(bytes).digest('hex'), type, bytes }
  joined.set(bytes, joined.write(header))
  return { id: hash('sha1', joined.subarray(0, length)), type, bytes }
}

/** The object as a file of its own holds it. A large one is compressed off the thread. */
export async function deflated({ type, bytes }: GitObject): Promise<Buffer> {
  const whole = Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes])
  if (whole.length > 100_000) return promisify(deflate)(whole, { level: 1 })
  // Clearing zlib's usual tables takes longer than compressing a small object.
  return deflateSync(whole, { level: 1, ...(whole.length < 4096 && { memLevel: 3, chunkSize: 4096 }) })
}

export interface TreeLine {
  readonly gitMode: '100644' | '100755' | '120000' | '40000'
  /** One character for each byte of the name. */
  readonly name: string
  readonly id: string
}

export function treeObject(lines: readonly TreeLine[]): GitObject {
  const sorted = lines
    .map((line) => ({ line, key: line.gitMode === '40000' ? `${line.name}/` : line.name }))
    .sort((one, other) => (one.key < other.key ? -1 : 1))
  const bytes = Buffer.alloc(lines.reduce((size, line) => size + line.gitMode.length + line.name.length + 22, 0))
  let at = 0
  for (const { line } of sorted) {
    at += bytes.write(`${line.gitMode} ${line.name}\0`, at, 'latin1')
    at += bytes.write(line.id, at, 'hex')
  }
  return gitObject('tree', bytes)
}
