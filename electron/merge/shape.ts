import { absent, type PathChange, type PathState, sameState } from '../snapshots/manifest.ts'
import { ancestorsOf, byPath, childOf, isAtOrUnder } from '../snapshots/paths.ts'
import { entryAt, treeOf } from '../snapshots/store/compare.ts'
import { asFolder, type Draft, exists } from './draft.ts'

export interface Shape {
  /** From the present to the draft, but for the disputed paths and all at or under a collision. */
  readonly changes: PathChange[]
  /** The outermost paths that are wanted both as a file and as a folder. */
  readonly collisions: Collision[]
}

export interface Collision {
  readonly path: string
  readonly leaf: PathState
  readonly folder: PathState
  readonly folderIsOurs: boolean
}

/** The file or link that the draft has, or might have once a dispute is resolved. */
function possibleLeaf(draft: Draft, path: string): PathState | undefined {
  const wanted = draft.leaves.get(path)
  return exists(wanted) ? wanted : (draft.disputes.get(path)?.take ?? wanted)
}

async function folderToRevive(draft: Draft, path: string): Promise<PathState> {
  for (const source of [draft.now, ...draft.sources]) {
    const state = await draft.store.stateAt(source, path)
    if (state?.kind === 'folder') return state
  }
  return { kind: 'folder', mode: 0o755 }
}

/** Whether something that is in the folder now stays in it. What is not captured always does. */
async function holdsSomething(draft: Draft, path: string, removed: ReadonlySet<string>): Promise<boolean> {
  const listing = await draft.store.readFolder(treeOf(await entryAt(draft.store, draft.now, path)))
  return listing.entries().some(([name, { kind }]) => {
    const inner = childOf(path, name)
    return kind === 'folder' ? !removed.has(inner) : kind === 'uncaptured' || !draft.leaves.has(inner)
  })
}

/** Makes the draft a tree: whatever stays has its folders, and a folder goes only with all that it holds. */
export async function shapeOf(draft: Draft): Promise<Shape> {
  const staying = [
    ...draft.leaves.keys().filter((path) => exists(possibleLeaf(draft, path))),
    ...draft.folders.keys().filter((path) => exists(draft.folders.get(path))),
  ]
  const needed = new Set(staying.flatMap(ancestorsOf))
  const paths = [...new Set([...draft.leaves.keys(), ...draft.folders.keys(), ...needed])].sort()
  const removed = new Set<string>()
  const changes: PathChange[] = []
  const collisions: Collision[] = []

  for (const path of paths.toReversed()) {
    const before = (await draft.store.stateAt(draft.now, path)) ?? absent
    let folder = draft.folders.get(path) ?? asFolder(before)
    if (!exists(folder) && (needed.has(path) || (await holdsSomething(draft, path, removed)))) {
      folder = await folderToRevive(draft, path)
    }
    if (!exists(folder)) removed.add(path)
    const leaf = possibleLeaf(draft, path) ?? (before.kind === 'folder' ? absent : before)
    const after = exists(folder) ? folder : leaf
    if (exists(folder) && exists(leaf)) collisions.push({ path, leaf, folder, folderIsOurs: before.kind === 'folder' })
    else if (!draft.disputes.has(path) && !sameState(before, after)) changes.push({ path, before, after })
  }

  return {
    changes: changes.filter(({ path }) => !collisions.some((each) => isAtOrUnder(path, each.path))).sort(byPath),
    collisions: collisions.filter(({ path }) => !collisions.some((outer) => path.startsWith(`${outer.path}/`))),
  }
}
