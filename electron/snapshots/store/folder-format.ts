import { pathFromBytes, pathToBytes } from '../paths.ts'
import { emptyTree, type GitObject, type TreeLine, treeObject } from './objects.ts'

// A folder is a git tree. What git cannot hold follows the name, as in `.env%;600;ignored`. A name's own `%` is `%25`.

export interface FolderEntry {
  readonly kind: 'file' | 'link' | 'folder' | 'uncaptured'
  /** A blob, or a folder's tree. */
  readonly id: string
  readonly mode: number
  readonly ignored: boolean
  /** Of a file that has several hard links. */
  readonly sharedInode?: number
}

export type Listing = ReadonlyMap<string, FolderEntry>

const impliedModes = { '100644': 0o644, '100755': 0o755, '120000': 0, '40000': 0o755 }

export function gitModeOf({ kind, mode }: { kind: string; mode?: number }): TreeLine['gitMode'] {
  if (kind === 'file') return (mode ?? 0) & 0o100 ? '100755' : '100644'
  return kind === 'link' ? '120000' : '40000'
}

function lineOf(name: string, entry: FolderEntry): TreeLine {
  const gitMode = gitModeOf(entry)
  const captured = entry.kind !== 'uncaptured'
  let notes = captured ? '' : ';uncaptured'
  if (captured && entry.mode !== impliedModes[gitMode]) notes += `;${entry.mode.toString(8)}`
  if (entry.ignored) notes += ';ignored'
  if (entry.sharedInode) notes += `;inode=${entry.sharedInode}`
  const escaped = /^[ -$&-~]*$/.test(name) ? name : pathToBytes(name).toString('latin1').replaceAll('%', '%25')
  return { gitMode, name: notes ? `${escaped}%${notes}` : escaped, id: captured ? entry.id : emptyTree }
}

export function encodeFolder(listing: Listing): GitObject {
  return treeObject(Array.from(listing, ([name, entry]) => lineOf(name, entry)))
}

export function decodeFolder(bytes: Buffer): Listing {
  const listing = new Map<string, FolderEntry>()
  for (let at = 0; at < bytes.length;) {
    const space = bytes.indexOf(0x20, at)
    const end = bytes.indexOf(0, space)
    const gitMode = bytes.toString('latin1', at, space) as TreeLine['gitMode']
    const [name = '', suffix] = pathFromBytes(bytes.subarray(space + 1, end)).split('%;')
    const notes = suffix?.split(';') ?? []
    const mode = notes.find((note) => /^\d/.test(note))
    const inode = notes.find((note) => note.startsWith('inode='))
    const folderKind = notes.includes('uncaptured') ? 'uncaptured' : 'folder'
    listing.set(name.replaceAll('%25', '%'), {
      kind: gitMode === '40000' ? folderKind : gitMode === '120000' ? 'link' : 'file',
      id: bytes.toString('hex', end + 1, end + 21),
      mode: mode === undefined ? impliedModes[gitMode] : Number.parseInt(mode, 8),
      ignored: notes.includes('ignored'),
      ...(inode && { sharedInode: Number(inode.slice('inode='.length)) }),
    })
    at = end + 21
  }
  return listing
}
