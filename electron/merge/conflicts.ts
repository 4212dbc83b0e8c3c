import type { Conflict, FileSide } from '../../shared/files.ts'
import { blobOf, modeOf, type PathState } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { type Dispute, exists } from './draft.ts'
import { spansOf, withMarkers } from './regions.ts'
import type { Collision } from './shape.ts'

export function sideOf(state: PathState): FileSide {
  return state.kind === 'absent' ? null : { kind: state.kind, blob: blobOf(state), mode: modeOf(state) ?? 0o777 }
}

function describe({ kind, label, keep, take, segments }: Dispute): string {
  switch (kind) {
    case 'content':
      if (segments) return `The same lines are changed here and by ${label}.`
      return `It is changed here and by ${label}, in ways that cannot be combined.`
    case 'binary':
      return `This binary file is changed here and by ${label}.`
    case 'mode':
      return `Its mode is ${modeOf(keep)?.toString(8)} here, and ${label} would make it ${modeOf(take)?.toString(8)}.`
    case 'type':
      return `It is a ${keep.kind} here, and ${label} would make it a ${take.kind}.`
    case 'delete':
      if (exists(keep)) return `It is changed here, and ${label} would delete it.`
      return `It is deleted here, and ${label} would change it.`
    case 'rename':
      if (exists(keep)) return `It got this name here, and ${label} would delete it or name it otherwise.`
      return `It is deleted or named otherwise here, and ${label} would give it this name.`
  }
}

export async function conflictOfDispute(store: Store, path: string, dispute: Dispute): Promise<Conflict> {
  const { kind, base, keep, take, segments, label } = dispute
  const marked = segments && (await store.writeBlob(withMarkers(segments, label)))
  const sides = { base: sideOf(base), ours: sideOf(keep), theirs: sideOf(take) }
  return { path, kind, description: describe(dispute), ...sides, marked, ...(segments && { spans: spansOf(segments) }) }
}

export function conflictOfCollision({ path, leaf, folder, folderIsOurs }: Collision): Conflict {
  const [ours, theirs] = folderIsOurs ? [folder, leaf] : [leaf, folder]
  const description = `It is a ${ours.kind} here, and a ${theirs.kind} on the other side.`
  return { path, kind: 'type', description, base: null, ours: sideOf(ours), theirs: sideOf(theirs), marked: null }
}
