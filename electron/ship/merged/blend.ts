import { mkdtempDisposable, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { git } from '../../git/run.ts'
import { absent, blobOf, type PathState } from '../../snapshots/manifest.ts'
import type { Store } from '../../snapshots/store.ts'

/** Git's mode for a state; 0 where git has no entry, as for a folder. */
export function gitModeOf(state: PathState): string {
  if (state.kind === 'file') return state.mode & 0o100 ? '100755' : '100644'
  return state.kind === 'link' ? '120000' : '0'
}

export function isSameToGit(one: PathState, other: PathState): boolean {
  return blobOf(one) === blobOf(other) && gitModeOf(one) === gitModeOf(other)
}

/** `onto` with the change from `before` to `after`. Null if they overlap, or are not text. */
export async function blendBytes(onto: Buffer, before: Buffer, after: Buffer): Promise<Buffer | null> {
  if (before.equals(after) || onto.equals(after)) return onto
  if (onto.equals(before)) return after
  await using scratch = await mkdtempDisposable(join(tmpdir(), 'pleach-blend-'))
  const sides = { onto, before, after }
  for (const [name, bytes] of Object.entries(sides)) await writeFile(join(scratch.path, name), bytes)
  // Git exits with the number of conflicts, up to 127, and with 255 for a binary file.
  const expect = [...Array(128).keys(), 255]
  const { exitCode, bytes } = await git(scratch.path, ['merge-file', '--stdout', ...Object.keys(sides)], { expect })
  return exitCode === 0 ? bytes : null
}

/** The same for one path's states. */
export async function blend(
  store: Store,
  onto: PathState,
  before: PathState,
  after: PathState,
): Promise<PathState | null> {
  if (isSameToGit(before, after) || isSameToGit(onto, after)) return onto
  if (isSameToGit(onto, before)) return after.kind === 'folder' ? absent : after
  if (onto.kind !== 'file' || before.kind !== 'file' || after.kind !== 'file') return null
  const read = ({ blob }: { blob: string }): Promise<Buffer> => store.readBlob(blob)
  const bytes = await blendBytes(await read(onto), await read(before), await read(after))
  const { mode } = gitModeOf(before) === gitModeOf(after) ? onto : after
  return bytes && { kind: 'file', blob: await store.writeBlob(bytes), mode }
}
