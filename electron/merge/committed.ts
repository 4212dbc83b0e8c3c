import { chunk } from 'es-toolkit'
import { readAsCheckedOut } from '../git/cat-file.ts'
import { git } from '../git/run.ts'
import { absent, type PathState } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { gitObject } from '../snapshots/store/objects.ts'

const gitLink = 0o120000
export const gitSubmodule = 0o160000
/** This many files are in memory at once. */
const batchSize = 250

/** A file as a git commit has it. A mode of 0 stands for none. */
export interface Committed {
  readonly path: string
  readonly mode: number
  readonly blob: string
}

/**
 * Stores the files as a checkout would write them, so that line ends and LFS pointers do not show as changes. Answers
 * with the store's blobs, by path.
 */
export async function storeCommitted(
  store: Store,
  checkout: string,
  files: readonly Committed[],
): Promise<Map<string, string>> {
  const stored = new Map<string, string>()
  const plain = []
  for (const { path, mode, blob } of files) {
    if (mode === gitLink)
      stored.set(path, await store.writeBlob((await git(checkout, ['cat-file', 'blob', blob])).bytes))
    else if (mode !== 0) plain.push({ path, blob })
  }
  for (const batch of chunk(plain, batchSize)) {
    const objects = (await readAsCheckedOut(checkout, batch)).map((bytes) => gitObject('blob', bytes))
    for (const [index, { id }] of objects.entries()) {
      store.pins.add(id)
      stored.set(batch[index]?.path ?? '', id)
    }
    await store.writeObjects(objects)
  }
  return stored
}

/** Git keeps only whether a file is executable, so the rest of its mode is that of the first of `likes` that agrees. */
export function committedState(gitMode: number, blob: string | undefined, likes: readonly PathState[]): PathState {
  if (blob === undefined) return absent
  if (gitMode === gitLink) return { kind: 'link', blob }
  const like = likes.filter((each) => each.kind === 'file').find(({ mode }) => (mode & 0o100) === (gitMode & 0o100))
  return { kind: 'file', blob, mode: like?.mode ?? gitMode & 0o777 }
}
