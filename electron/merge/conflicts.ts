import type { Conflict, FileSide } from '../../shared/files.ts'
import { absent, blobOf, modeOf, type PathState, sameState } from '../snapshots/manifest.ts'
import { byPath } from '../snapshots/paths.ts'
import { distinct } from './distinct.ts'
import { lockFileAt } from './lock-files.ts'
import { spansOf, withMarkers } from './markers.ts'
import { type Dispute, exists, type Side, type Sketch, stateOn } from './sketch.ts'

export function sideOf(state: PathState): FileSide {
  return state.kind === 'absent' ? null : { kind: state.kind, blob: blobOf(state), mode: modeOf(state) ?? 0o777 }
}

function filesOf(side: Side): Conflict['sides'][number]['files'] {
  return [...side.files].flatMap(([path, state]) => {
    const file = sideOf(state)
    return file ? [{ path, ...file }] : []
  })
}

function contentOf(side: Side): string {
  return JSON.stringify(filesOf(side).sort(byPath))
}

/** The last that has something else than the target. */
export function takenSide({ sides }: Dispute): Side {
  return sides.findLast((side) => contentOf(side) !== contentOf(sides[0])) ?? sides[0]
}

/** The sides as a conflict offers and numbers them. */
export function offeredSides({ sides }: Dispute): Side[] {
  return distinct(sides, contentOf)
}

function whatItDid({ kind, paths: [path] }: Dispute, side: Side): string {
  const state = stateOn(side, path)
  const names = filesOf(side).map((file) => file.path)
  if (names.length === 0) return 'deleted'
  if (kind === 'rename') return `named ${names.join(' and ')}`
  if (kind === 'mode') return `given mode ${modeOf(state)?.toString(8)}`
  return kind === 'type' ? `made a ${state.kind}` : 'changed'
}

function describe(dispute: Dispute): string {
  const { kind, paths, base, sides, text } = dispute
  const isBystander = sides.length > 2 && kind !== 'rename' && sameState(stateOn(sides[0], paths[0]), base)
  const parties = offeredSides(dispute).map((side, index) => ({ side, who: index === 0 ? 'here' : `by ${side.label}` }))
  const list = (phrase: (party: (typeof parties)[number]) => string): string =>
    new Intl.ListFormat('en').format(parties.slice(isBystander ? 1 : 0).map(phrase))
  if (text) return `The same lines are changed ${list(({ who }) => who)}.`
  if (kind === 'binary' && dispute.isUnmergeable)
    return `It is changed ${list(({ who }) => who)}, and its git attributes forbid merging it.`
  if (kind === 'binary') return `This binary file is changed ${list(({ who }) => who)}.`
  return `It is ${list(({ side, who }) => `${whatItDid(dispute, side)} ${who}`)}.`
}

export async function conflictOf(sketch: Sketch, dispute: Dispute): Promise<Conflict> {
  const { kind, paths, base, text } = dispute
  const [path] = paths
  const tool = sketch.merging && (kind === 'content' || kind === 'binary') && lockFileAt(path)?.tool
  return {
    path,
    kind,
    description: describe(dispute),
    base: sideOf(base),
    ours: sideOf(await sketch.presentAt(path)),
    theirs: sideOf(text?.taken ?? takenSide(dispute).files.values().find(exists) ?? absent),
    sides: offeredSides(dispute).map((side) => ({ label: side.label, files: filesOf(side) })),
    marked: text ? (await sketch.fileOf(withMarkers(text.segments, sketch.label), null, text.utf16)).blob : null,
    ...(text && { spans: spansOf(text.segments, sketch.label) }),
    ...(tool && { regenerateWith: tool }),
  }
}
