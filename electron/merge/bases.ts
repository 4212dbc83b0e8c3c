import type { SnapshotId } from '../snapshots/manifest.ts'

export type Ancestry = ReadonlyMap<string, { readonly parents: readonly string[] }>

/** The ancestry of the files, by version id. `head` is the git commit that a version's files belong with. */
export type Versions = ReadonlyMap<
  string,
  { readonly snapshot: SnapshotId; readonly parents: readonly string[]; readonly head?: string | null }
>

export function reachableFrom(ancestry: Ancestry, heads: Iterable<string>): Set<string> {
  const reached = new Set(heads)
  for (const id of reached) for (const parent of ancestry.get(id)?.parents ?? []) reached.add(parent)
  return reached
}

/** The common ancestors of which no other is a descendant. `ours` stands for a merge of those versions. */
export function mergeBases(ancestry: Ancestry, ours: readonly string[], theirs: string): string[] {
  const common = reachableFrom(ancestry, ours).intersection(reachableFrom(ancestry, [theirs]))
  const superseded = new Set(common.values().flatMap((id) => ancestry.get(id)?.parents ?? []))
  return [...common.difference(superseded).intersection(ancestry)]
}
