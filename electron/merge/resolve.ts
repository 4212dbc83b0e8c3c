import { PleachError } from '../../shared/errors.ts'
import { type HunkChoice, type Resolution, sidesChosen } from '../../shared/files.ts'
import { jsonDamage } from '../../shared/json-damage.ts'
import { absent, modeOf, type PathState } from '../snapshots/manifest.ts'
import { isAtOrUnder } from '../snapshots/paths.ts'
import { compare, entryAt, treeOf } from '../snapshots/store/compare.ts'
import { emptyTree } from '../snapshots/store/objects.ts'
import { asText, emptyFile, encode } from '../system/encoding.ts'
import { offeredSides, takenSide } from './conflicts.ts'
import { joinLines, spansOf, withMarkers } from './markers.ts'
import { lastOf, render, type Segment, wordingsOf } from './regions.ts'
import { type Dispute, exists, type Side, type Sketch, stateOn } from './sketch.ts'
import type { Utf16 } from './utf16.ts'

const noMarkers = 'Conflict markers cannot show this conflict, so the file was kept.'

function invalid(path: string, cause: string): PleachError {
  return new PleachError('InvalidInputError', `Cannot resolve ${path}: ${cause}`)
}

/** An edit of the text that `shown` holds, in the same encoding. */
function encodedLike(shown: string, edit: string, path: string): Buffer {
  const file = asText(Buffer.from(shown, 'latin1')) ?? emptyFile
  if (file.bom.length > 0 && edit.startsWith('\uFEFF')) return encode(file, edit.slice(1), path)
  // Nothing could read UTF-16 without its mark.
  return encode(file.encoding.startsWith('UTF-16') ? file : { ...file, bom: emptyFile.bom }, edit, path)
}

function withChoices(path: string, segments: readonly Segment[], choices: readonly HunkChoice[]): string {
  const count = spansOf(segments, '').length
  if (count === 0 || choices.length !== count) {
    throw invalid(path, `it has ${count} conflicting regions, not ${choices.length}. Preview it again.`)
  }
  let next = 0
  const text = render(segments, (region) => {
    const texts = wordingsOf(region, '').map((wording) => wording.text)
    const chosen = sidesChosen((texts.length > 1 && choices[next++]) || 'keep', texts.length)
    if (chosen.some((side) => side >= texts.length)) {
      throw invalid(path, `region ${next} has ${texts.length} sides, counted from 0. Preview it again.`)
    }
    return joinLines(chosen.map((side) => texts[side] ?? ''))
  })
  const damage = jsonDamage(path, text, [render(segments, ({ ours }) => ours), render(segments, lastOf)])
  if (damage) throw invalid(path, damage)
  return text
}

function sideChosen(dispute: Dispute, resolution: 'keep' | 'take' | { side: number }): Side {
  const { paths, sides } = dispute
  if (typeof resolution === 'string') return resolution === 'take' ? takenSide(dispute) : sides[0]
  const offered = offeredSides(dispute)
  const side = offered[resolution.side]
  if (side) return side
  throw invalid(paths[0], `it has ${offered.length} sides, counted from 0. Preview it again.`)
}

/** A path of the dispute that the answer lacks is deleted. */
async function resolvedFiles(sketch: Sketch, dispute: Dispute, resolution: Resolution): Promise<Side['files']> {
  const { store, label } = sketch
  const { paths, sides, text } = dispute
  const [path] = paths
  const states = [...(text ? [text.taken] : []), ...sides.map((side) => stateOn(side, path))].filter(exists)
  const only = (state: PathState): Side['files'] => new Map([[path, state]])
  const mode = states.map(modeOf).find((each) => each !== null)
  const holding = async (content: string, utf16?: Utf16): Promise<Side['files']> =>
    only(await sketch.fileOf(content, mode, utf16))
  if (resolution === 'markers') {
    if (text) return holding(withMarkers(text.segments, label), text.utf16)
    sketch.skipped.set(path, noMarkers)
    return (sides.find(({ files }) => files.values().some(exists)) ?? sides[0]).files
  }
  if (resolution === 'take' && text) return only(text.taken)
  if (typeof resolution === 'string' || 'side' in resolution) return sideChosen(dispute, resolution).files
  if ('hunks' in resolution) return holding(withChoices(path, text?.segments ?? [], resolution.hunks), text?.utf16)
  if ('text' in resolution) {
    const shown = text && !text.utf16 ? withMarkers(text.segments, label) : await sketch.textOf(states[0] ?? absent)
    return holding(encodedLike(shown, resolution.text, path).toString('latin1'))
  }
  if (resolution.blob !== null) {
    const link = states.find((state) => state.kind === 'link' && state.blob === resolution.blob)
    return link ? only(link) : holding((await store.readBlob(resolution.blob)).toString('latin1'))
  }
  if (dispute.kind === 'rename') throw invalid(path, 'that would delete it under every name. Choose one of its sides.')
  return only(absent)
}

export async function resolveDispute(sketch: Sketch, dispute: Dispute, resolution: Resolution): Promise<void> {
  const files = await resolvedFiles(sketch, dispute, resolution)
  for (const path of dispute.paths) {
    sketch.leaves.set(path, files.get(path) ?? absent)
    sketch.disputes.delete(path)
  }
}

/** Gives the path to one side's file or folder, and decides every dispute under it likewise. */
export async function resolveCollision(sketch: Sketch, collision: Dispute, resolution: Resolution): Promise<void> {
  const [path] = collision.paths
  if (typeof resolution !== 'string' && !('side' in resolution)) {
    throw invalid(path, 'it is a file against a folder. Choose keep or take.')
  }
  if (resolution === 'markers') sketch.skipped.set(path, noMarkers)
  const side = sideChosen(collision, resolution === 'markers' ? 'keep' : resolution)
  const isOwn = side.files === collision.sides[0].files
  const isInside = (inner: string): boolean => isAtOrUnder(inner, path)
  for (const [inner, dispute] of sketch.disputes) {
    if (isInside(inner)) await resolveDispute(sketch, dispute, isOwn ? 'keep' : 'take')
  }
  const state = stateOn(side, path)
  if (state.kind === 'folder') {
    sketch.leaves.set(path, absent)
    // Keeping the present folder means keeping all of it, also what the other side's file would have replaced.
    for (const wanted of isOwn ? [sketch.leaves, sketch.folders] : []) {
      for (const [inner, each] of wanted) if (isInside(inner) && !exists(each)) wanted.delete(inner)
    }
    return
  }

  const present = await compare(sketch.store, emptyTree, treeOf(await entryAt(sketch.store, sketch.now, path)))
  const hidden = present.find(({ after }) => after?.kind === 'uncaptured')
  if (hidden) {
    const cause = `${path}/${hidden.path} is not backed up, and would be lost. Move it away, or choose keep.`
    throw new PleachError('RefusedError', `Cannot replace the folder ${path}: ${cause}`)
  }
  const inside = [...present.map((entry) => `${path}/${entry.path}`), ...sketch.leaves.keys(), ...sketch.folders.keys()]
  for (const inner of [path, ...inside.filter(isInside)]) {
    sketch.leaves.set(inner, absent)
    sketch.folders.set(inner, absent)
  }
  sketch.leaves.set(path, state)
}
