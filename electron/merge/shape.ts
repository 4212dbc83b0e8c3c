import { absent, type PathChange, type PathState, sameState } from '../snapshots/manifest.ts'
import { ancestorsOf, byPath, childOf, isAtOrUnder } from '../snapshots/paths.ts'
import { entryAt, treeOf } from '../snapshots/store/compare.ts'
import { asFolder, asLeaf, type Dispute, exists, sideAt, type Sketch, stateOn } from './sketch.ts'

export interface Shape {
  /** From the present to the sketch, but for the disputed paths and all at or under a collision. */
  readonly changes: PathChange[]
  /** The outermost paths that are wanted both as a file and as a folder. */
  readonly collisions: Dispute[]
}

/** The file or link that the sketch has, or might have once a dispute is resolved. */
function possibleLeaf(sketch: Sketch, path: string): PathState | undefined {
  const wanted = sketch.leaves.get(path)
  const offered = sketch.disputes.get(path)?.sides.map((side) => stateOn(side, path)) ?? []
  return [...offered, wanted].findLast(exists) ?? wanted
}

/** The target's own side is whatever it has at the path. Each other brings the file, or something in the folder. */
function collisionAt(sketch: Sketch, path: string, states: Record<'before' | 'leaf' | 'folder', PathState>): Dispute {
  const { before, leaf, folder } = states
  const theirs = sketch.merged.flatMap(({ label, changes }) => {
    const brought = changes.find((change) => isAtOrUnder(change.path, path) && exists(change.after))
    if (brought?.path === path && exists(asLeaf(brought.after))) {
      return sideAt(path, label, sketch.disputes.has(path) ? brought.after : leaf)
    }
    return brought && before.kind !== 'folder' ? sideAt(path, label, folder) : []
  })
  return { kind: 'type', paths: [path], base: absent, sides: [sideAt(path, sketch.label, before), ...theirs] }
}

async function folderToRevive(sketch: Sketch, path: string): Promise<PathState> {
  for (const source of [sketch.now, ...sketch.sources]) {
    const state = await sketch.store.stateAt(source, path)
    if (state?.kind === 'folder') return state
  }
  return { kind: 'folder', mode: 0o755 }
}

/** Whether something that is in the folder now stays in it. What is not captured always does. */
async function holdsSomething(sketch: Sketch, path: string, removed: ReadonlySet<string>): Promise<boolean> {
  const listing = await sketch.store.readFolder(treeOf(await entryAt(sketch.store, sketch.now, path)))
  return listing.entries().some(([name, { kind }]) => {
    const inner = childOf(path, name)
    return kind === 'folder' ? !removed.has(inner) : kind === 'uncaptured' || !sketch.leaves.has(inner)
  })
}

/** Makes the sketch a tree: whatever stays has its folders, and a folder goes only with all that it holds. */
export async function shapeOf(sketch: Sketch): Promise<Shape> {
  const staying = [
    ...sketch.leaves.keys().filter((path) => exists(possibleLeaf(sketch, path))),
    ...sketch.folders.keys().filter((path) => exists(sketch.folders.get(path))),
  ]
  const needed = new Set(staying.flatMap(ancestorsOf))
  const paths = [...new Set([...sketch.leaves.keys(), ...sketch.folders.keys(), ...needed])].sort()
  const removed = new Set<string>()
  const changes: PathChange[] = []
  const collisions: Dispute[] = []

  for (const path of paths.toReversed()) {
    const before = await sketch.presentAt(path)
    let folder = sketch.folders.get(path) ?? asFolder(before)
    if (!exists(folder) && (needed.has(path) || (await holdsSomething(sketch, path, removed)))) {
      folder = await folderToRevive(sketch, path)
    }
    if (!exists(folder)) removed.add(path)
    const leaf = possibleLeaf(sketch, path) ?? (before.kind === 'folder' ? absent : before)
    const after = exists(folder) ? folder : leaf
    if (exists(folder) && exists(leaf)) collisions.push(collisionAt(sketch, path, { before, leaf, folder }))
    else if (!sketch.disputes.has(path) && !sameState(before, after)) changes.push({ path, before, after })
  }

  const colliding = new Set(collisions.map((collision) => collision.paths[0]))
  const isCovered = (path: string): boolean => ancestorsOf(path).some((folder) => colliding.has(folder))
  return {
    changes: changes.filter(({ path }) => !isCovered(path)).sort(byPath),
    collisions: collisions.filter((collision) => !isCovered(collision.paths[0])),
  }
}
