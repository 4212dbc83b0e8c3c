import type { Conflict } from '../../shared/files.ts'
import { absent, type PathChange, type PathState, type SnapshotId } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import type { Segment } from './regions.ts'
import { fromUtf8, toUtf8, type Utf16 } from './utf16.ts'

/** One branch's changes, or one round of a revert's. */
export interface Incoming {
  /** "the revert", or a branch's label. */
  readonly label: string
  /** Each leads from the merge's base to this side. */
  readonly changes: readonly PathChange[]
  /** The base of every other path, in which to look for files that were renamed since. */
  readonly base: SnapshotId
}

/** What choosing one side of a conflict writes, at each of the conflict's paths. */
export interface Side {
  readonly label: string
  readonly files: ReadonlyMap<string, PathState>
}

/** A file or a link on which the sides disagree. */
export interface Dispute {
  readonly kind: Conflict['kind']
  /** Several where the file was renamed. The first names the conflict. */
  readonly paths: readonly [string, ...string[]]
  readonly base: PathState
  /** The target's own, and then the others in the order of their merging. */
  readonly sides: readonly [Side, ...Side[]]
  /** Where the dispute is in some lines: the file's text, and the file with the last side's lines in each region. */
  readonly text?: { readonly segments: Segment[]; readonly taken: PathState; readonly utf16?: Utf16 }
  /** Its attributes forbid merging it. */
  readonly isUnmergeable?: boolean
}

/** The state that one side left a path in. */
type Write = { readonly label: string; readonly state: PathState }

/** The target's own file, and the writes that lead from it to the one in the sketch. */
export interface History {
  readonly own: PathState
  readonly writes: readonly Write[]
}

/** What a merge has, and a revert has not. */
export interface Merging {
  /** The project's git folder. */
  readonly repository?: string | null
}

/**
 * A plan in the making: what is wanted, laid over the present. Files and folders are merged apart, so a path may be
 * wanted as both until `finish` settles it.
 */
export class Sketch {
  readonly store: Store
  readonly now: SnapshotId
  /** The target's. */
  readonly label: string
  readonly signal: AbortSignal | undefined
  readonly merging: Merging | undefined
  readonly merged: Incoming[] = []
  /** Files, links and their absence. A disputed path holds the state that `keep` would give. */
  readonly leaves = new Map<string, PathState>()
  /** Folders and their absence. A folder goes only if nothing remains in it. */
  readonly folders = new Map<string, PathState>()
  /** Under each of its paths. */
  readonly disputes = new Map<string, Dispute>()
  readonly skipped = new Map<string, string>()
  /** Where to find the mode of a folder that has to come back. */
  readonly sources: SnapshotId[] = []
  /** How each leaf got there, oldest first, so that a later conflict can say who wrote what. */
  readonly #writes = new Map<string, Write[]>()
  /** Where the present has the files that followed a renamed folder, by their new paths. */
  readonly #movedFrom = new Map<string, string>()

  constructor(store: Store, now: SnapshotId, label: string, signal?: AbortSignal, merging?: Merging) {
    this.store = store
    this.now = now
    this.label = label
    this.signal = signal
    this.merging = merging
  }

  /** The label of the side that is being merged. */
  get theirLabel(): string {
    return this.merged.at(-1)?.label ?? this.label
  }

  /** A copy whose conflicts can be resolved. */
  copy(): Sketch {
    const { store, now, label, signal, merging, merged, sources, leaves, folders, disputes, skipped } = this
    const paths = structuredClone({ leaves, folders, disputes, skipped })
    return Object.assign(new Sketch(store, now, label, signal, merging), { merged, sources }, paths)
  }

  async presentAt(path: string): Promise<PathState> {
    return (await this.store.stateAt(this.now, path)) ?? absent
  }

  /** `origin` is the file's name in the base, if a side renamed it. */
  async historyOf(path: string, origin = path): Promise<History> {
    const here = asLeaf(await this.presentAt(this.#movedFrom.get(path) ?? path))
    const own = exists(here) ? here : asLeaf(await this.presentAt(origin))
    return { own, writes: [...new Set([origin, path])].flatMap((name) => this.#writes.get(name) ?? []) }
  }

  /** One character for each byte, which with `utf16` are those of the text in UTF-8. */
  async textOf(state: PathState, utf16?: Utf16): Promise<string> {
    const bytes = 'blob' in state ? await this.store.readBlob(state.blob) : Buffer.of()
    return (utf16 ? toUtf8(bytes) : bytes).toString('latin1')
  }

  async fileOf(text: string, mode?: number | null, utf16?: Utf16): Promise<PathState & { kind: 'file' }> {
    const bytes = Buffer.from(text, 'latin1')
    const blob = await this.store.writeBlob(utf16 ? fromUtf8(bytes, utf16) : bytes)
    return { kind: 'file', blob, mode: mode ?? 0o644 }
  }

  /** Gives a file that is wanted so far another path, with its history. */
  move(from: string, to: string, state: PathState): void {
    this.leaves.set(from, absent).set(to, state)
    this.#writes.set(to, this.#writes.get(from) ?? [])
    this.#writes.delete(from)
    this.#movedFrom.set(to, this.#movedFrom.get(from) ?? from)
  }

  addWrite(path: string, state: PathState): void {
    this.leaves.set(path, state)
    this.#writes.set(path, [...(this.#writes.get(path) ?? []), { label: this.theirLabel, state }])
  }

  addDispute(dispute: Dispute): void {
    for (const path of dispute.paths) {
      this.disputes.set(path, dispute)
      this.leaves.set(path, stateOn(dispute.sides[0], path))
    }
  }
}

export function asLeaf(state: PathState): PathState {
  return state.kind === 'folder' ? absent : state
}

export function asFolder(state: PathState): PathState {
  return state.kind === 'folder' ? state : absent
}

export function exists(state: PathState | undefined): boolean {
  return state !== undefined && state.kind !== 'absent'
}

export function withMode(state: PathState, mode: number | null): PathState {
  return state.kind === 'file' && mode !== null ? { ...state, mode } : state
}

export function sideAt(path: string, label: string, state: PathState): Side {
  return { label, files: new Map([[path, state]]) }
}

export function stateOn(side: Side, path: string): PathState {
  return side.files.get(path) ?? absent
}
