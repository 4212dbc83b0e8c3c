import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import { asLeaf } from '../merge/sketch.ts'
import { absent, type PathChange, type PathState, sameState } from '../snapshots/manifest.ts'
import { byPath } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { compare, entryAt, stateOf } from '../snapshots/store/compare.ts'
import type { Party } from './branch-merge.ts'
import { netChanges, transitionsOf } from './manifests.ts'
import type { View } from './marks.ts'

/** The versions on a line of first parents, newest first. */
function lineOf(versions: ReadonlyMap<string, Version>, id: string | null | undefined): Version[] {
  const line = []
  for (let each = versions.get(id ?? ''); each; each = versions.get(each.parents[0] ?? '')) line.push(each)
  return line
}

/**
 * What a source did to ignored files since its line parted from the target's. A merge's base does not serve: a worktree
 * has only some of its parent's ignored files and some from its start command, and a merge may have left these out.
 */
export async function ignoredChanges(
  { db, store, view, branch }: { db: Db; store: Store; view: View; branch: Party['branch'] },
  source: Party,
): Promise<PathChange[]> {
  const versions = new Map(db.versions.of(branch.sessionId).map((version) => [version.id, version]))
  const ourLine = lineOf(versions, branch.versionId)
  const theirLine = lineOf(versions, source.version.parents[0])
  const ours = new Set(ourLine)
  const parting = theirLine.find((version) => ours.has(version))
  if (!parting) return []
  const theirs = theirLine.slice(0, theirLine.indexOf(parting)).toReversed()
  const manifest = theirs.flatMap(({ id }) => (db.commits.find(id)?.expired ? [] : db.manifests.of(id)))
  const start = transitionsOf(manifest)[0]?.before ?? parting.snapshot
  const now = source.version.snapshot

  // What an earlier merge has brought counts from there.
  const merges = ourLine.flatMap(({ id, parents }) => {
    const merged = theirs.find((version) => parents.includes(version.id, 1))
    if (!merged || view.isReverted(id)) return []
    return { snapshot: merged.snapshot, paths: new Set(db.commits.find(id)?.files.map(({ path }) => path)) }
  })
  const written = new Map(netChanges(manifest).map(({ path, before }) => [path, before]))
  const ignoredSince = async (snapshot: string): Promise<string[]> =>
    (await compare(store, snapshot, now)).filter(({ after }) => after?.ignored).map(({ path }) => path)
  const touched = new Set([...(await ignoredSince(start)), ...written.keys()])
  // Where no start command ran, what differed before the first turn was done by hand.
  const { workspaceId } = source.branch
  const byHand =
    workspaceId && db.workspaces.get(workspaceId).setup === 'none' ? await ignoredSince(parting.snapshot) : []
  const stateBefore = async (path: string): Promise<PathState> => {
    const since =
      merges.find(({ paths }) => paths.has(path))?.snapshot ?? (touched.has(path) ? start : parting.snapshot)
    return asLeaf((await store.stateAt(since, path)) ?? written.get(path) ?? absent)
  }

  const changes = []
  for (const path of touched.union(new Set(byHand))) {
    const entry = await entryAt(store, now, path)
    const after = stateOf(entry)
    if (!after || !(entry?.ignored ?? (await store.isIgnored(start, path)))) continue
    const change = { path, before: await stateBefore(path), after: asLeaf(after) }
    if (!sameState(change.before, change.after)) changes.push(change)
  }
  return changes.sort(byPath)
}
