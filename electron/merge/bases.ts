export type Ancestry = ReadonlyMap<string, { readonly parents: readonly string[] }>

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
