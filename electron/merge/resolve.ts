import { PleachError } from '../../shared/errors.ts'
import type { Resolution } from '../../shared/files.ts'
import { absent, blobOf, modeOf, type PathState } from '../snapshots/manifest.ts'
import { isAtOrUnder } from '../snapshots/paths.ts'
import { compare, entryAt, treeOf } from '../snapshots/store/compare.ts'
import { emptyTree } from '../snapshots/store/objects.ts'
import { asText, emptyFile, encode } from '../system/encoding.ts'
import { type Dispute, type Draft, exists } from './draft.ts'
import { joinLines, regionsOf, render, withMarkers } from './regions.ts'
import type { Collision } from './shape.ts'

const noMarkers = 'Conflict markers cannot show this conflict, so the file was kept.'

function invalid(path: string, cause: string): PleachError {
  return new PleachError('InvalidInputError', `Cannot resolve ${path}: ${cause}`)
}

/** An edit of the text that `shown` holds, in the same encoding. */
function encodedLike(shown: Buffer, edit: string, path: string): Buffer {
  const file = asText(shown) ?? emptyFile
  const keepsMark = file.bom.length > 0 && edit.startsWith('\uFEFF')
  return keepsMark ? encode(file, edit.slice(1), path) : encode({ ...file, bom: emptyFile.bom }, edit, path)
}

async function resolvedState(draft: Draft, path: string, dispute: Dispute, resolution: Resolution): Promise<PathState> {
  const { store } = draft
  const { keep, take, segments, label } = dispute
  const mode = (segments ? modeOf(take) : null) ?? modeOf(keep) ?? modeOf(take) ?? 0o644
  const fileOf = async (bytes: Buffer): Promise<PathState> => ({
    kind: 'file',
    blob: await store.writeBlob(bytes),
    mode,
  })
  if (resolution === 'keep') return keep
  if (resolution === 'take') return take
  if (resolution === 'markers') {
    if (segments) return fileOf(withMarkers(segments, label))
    draft.skipped.set(path, noMarkers)
    return exists(keep) ? keep : take
  }
  if ('text' in resolution) {
    const original = blobOf(keep) ?? blobOf(take)
    const shown = segments ? withMarkers(segments, label) : original ? await store.readBlob(original) : Buffer.of()
    return fileOf(encodedLike(shown, resolution.text, path))
  }
  if ('blob' in resolution) {
    if (resolution.blob === null) return absent
    const side = [keep, take].find((state) => state.kind === 'link' && state.blob === resolution.blob)
    return side ?? fileOf(await store.readBlob(resolution.blob))
  }
  const count = regionsOf(segments ?? []).length
  if (!segments || resolution.hunks.length !== count) {
    throw invalid(path, `it has ${count} conflicting regions, not ${resolution.hunks.length}. Preview it again.`)
  }
  return fileOf(
    render(segments, (region, index) => {
      const choice = resolution.hunks[index]
      return joinLines(region, [
        ...(choice === 'take' ? [] : [region.ours]),
        ...(choice === 'keep' ? [] : region.theirs),
      ])
    }),
  )
}

export async function resolveDispute(draft: Draft, path: string, resolution: Resolution): Promise<void> {
  const dispute = draft.disputes.get(path)
  if (!dispute) return
  draft.leaves.set(path, await resolvedState(draft, path, dispute, resolution))
  draft.disputes.delete(path)
}

/** Gives the path to the file or to the folder, and decides every dispute under it for the same side. */
export async function resolveCollision(draft: Draft, collision: Collision, resolution: Resolution): Promise<void> {
  const { path, leaf, folderIsOurs } = collision
  if (typeof resolution !== 'string') throw invalid(path, 'it is a file against a folder. Choose keep or take.')
  if (resolution === 'markers') draft.skipped.set(path, noMarkers)
  const choice = resolution === 'take' ? 'take' : 'keep'
  const isInside = (inner: string): boolean => isAtOrUnder(inner, path)
  for (const inner of [...draft.disputes.keys()].filter(isInside)) await resolveDispute(draft, inner, choice)
  if (folderIsOurs === (choice === 'keep')) {
    draft.leaves.set(path, absent)
    // Keeping the present folder means keeping all of it, also what the other side's file would have replaced.
    for (const wanted of folderIsOurs ? [draft.leaves, draft.folders] : []) {
      for (const [inner, state] of wanted) if (isInside(inner) && !exists(state)) wanted.delete(inner)
    }
    return
  }

  const present = await compare(draft.store, emptyTree, treeOf(await entryAt(draft.store, draft.now, path)))
  const hidden = present.find(({ after }) => after?.kind === 'uncaptured')
  if (hidden) {
    const cause = `${path}/${hidden.path} is not backed up, and would be lost. Move it away, or choose keep.`
    throw new PleachError('RefusedError', `Cannot replace the folder ${path}: ${cause}`)
  }
  const inside = [...present.map((entry) => `${path}/${entry.path}`), ...draft.leaves.keys(), ...draft.folders.keys()]
  for (const inner of [path, ...inside.filter(isInside)]) {
    draft.leaves.set(inner, absent)
    draft.folders.set(inner, absent)
  }
  draft.leaves.set(path, leaf)
}
