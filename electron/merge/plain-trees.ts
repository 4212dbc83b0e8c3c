import type { PathState } from '../snapshots/manifest.ts'
import { ancestorsOf, nameOf, parentOf, pathToBytes } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { gitModeOf } from '../snapshots/store/folder-format.ts'
import { type GitObject, type TreeLine, treeObject } from '../snapshots/store/objects.ts'

/** The top tree comes last. */
function treesOf(files: readonly { path: string; state: PathState }[]): GitObject[] {
  const leaves = files.flatMap(({ path, state }) => ('blob' in state ? { path, state } : []))
  const folders = [...new Set(['', ...leaves.flatMap(({ path }) => ancestorsOf(path))])].sort().reverse()
  const lines = new Map(folders.map((folder): [string, TreeLine[]] => [folder, []]))
  const add = (path: string, gitMode: TreeLine['gitMode'], id: string): void => {
    lines.get(parentOf(path))?.push({ gitMode, id, name: pathToBytes(nameOf(path)).toString('latin1') })
  }
  for (const { path, state } of leaves) add(path, gitModeOf(state), state.blob)
  return folders.map((folder) => {
    const tree = treeObject(lines.get(folder) ?? [])
    if (folder !== '') add(folder, '40000', tree.id)
    return tree
  })
}

/** Stores each side of these files as a tree for git to read, without the notes that a snapshot adds to names. */
export async function writePlainTrees<Side extends string>(
  store: Store,
  files: readonly ({ readonly path: string } & Record<Side, PathState>)[],
  sides: readonly Side[],
): Promise<string[]> {
  const trees = sides.map((side) => treesOf(files.map((file) => ({ path: file.path, state: file[side] }))))
  await store.writeObjects(trees.flat())
  return trees.map((side) => side.at(-1)?.id ?? '')
}
