import { uniqBy } from 'es-toolkit'
import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import type { ManifestEntry } from '../db/manifests.ts'
import { lateSuffix } from '../db/versions.ts'
import { inverted, netChanges, toFileChanges } from '../graph/manifests.ts'
import { View } from '../graph/marks.ts'
import type { Written } from '../processes/writers.ts'
import { snapshotTaking, snapshotWith } from '../snapshots/apply.ts'
import { snapshotFollowing } from '../snapshots/calls/out-of-sight.ts'
import { type CallRecord, recordCall } from '../snapshots/calls/record.ts'
import { type PathChange, type PathState, sameState, type SnapshotId, type Transition } from '../snapshots/manifest.ts'
import { ancestorsOf } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { newId } from '../system/ids.ts'
import { Locks } from '../system/locks.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import { commandOf } from './backup.ts'
import type { Uses } from './needs.ts'

/** A turn has at most this many entries of late writes. What follows is joined to the last. */
const mostLateEntries = 32

/** By workspace: an entry is read, joined and stored in several steps. */
const recording = new Locks()

type Burst = Transition & Pick<ManifestEntry, 'changes'>

/**
 * Backs up a workspace before a process that a turn left behind writes in it. The answer adds what it then wrote to that
 * turn. Neither takes the lease, whose holder may be waiting for this very process.
 */
export async function beginLateWrite(
  { db }: Uses<'db'>,
  workspace: Workspace,
  commitId: string,
): Promise<(written: Written) => Promise<void>> {
  const tracker = await workspace.tracker()
  const { store } = tracker
  const since = tracker.fileTime()
  const start = await workspace.read(() => tracker.snapshot())
  // Should the host die before the writes end, what they replaced is still in the store.
  if (branchWith(db, workspace, commitId)) await store.keep(`${commitId}/late-start`, [start])

  return (written) =>
    recording.run(workspace.id, async () => {
      if (!branchWith(db, workspace, commitId)) return
      const { after: end } = await workspace.read(() => snapshotFollowing(tracker, start, []))
      const provenance = { since, earlier: [], command: commandOf(db, commitId, null), departed: null }
      const burst = await recordCall(tracker, { before: start, after: end }, provenance, { ...written, rest: 'others' })
      if (burst.changes.length > 0) await addToTurn(db, store, workspace, commitId, burst)
    })
}

/** Adds to a turn what its processes have appended to files that they keep open. Any other change to one is a hand edit. */
export function takeAppended(
  { db }: Uses<'db'>,
  workspace: Workspace,
  commitId: string,
  paths: readonly string[],
): Promise<void> {
  return recording.run(workspace.id, async () => {
    if (!branchWith(db, workspace, commitId)) return
    const tracker = await workspace.tracker()
    const { store } = tracker
    const after = await workspace.read(() => tracker.snapshot())
    const changes: PathChange[] = []
    for (const { path, after: was } of netChanges(db.manifests.of(commitId))) {
      // A revert leaves an ignored log, so no new line in it can outdate a preview.
      if (!paths.includes(path) || (await store.isIgnored(after, path))) continue
      const is = await store.stateAt(after, path)
      if (is && (await hasGrown(store, was, is))) changes.push({ path, before: was, after: is })
    }
    if (changes.length === 0) return
    const before = await snapshotWith(store, after, inverted(changes))
    await addToTurn(db, store, workspace, commitId, { before, after, changes, unsure: [], uncovered: [] })
  })
}

async function hasGrown(store: Store, was: PathState, is: PathState): Promise<boolean> {
  if (was.kind !== 'file' || is.kind !== 'file' || was.blob === is.blob) return false
  const [start, whole] = await Promise.all([store.readBlob(was.blob), store.readBlob(is.blob)])
  return start.equals(whole.subarray(0, start.length))
}

/** The workspace's branch on which the turn is in force. Without one, what its processes write is a hand edit. */
function branchWith(db: Db, workspace: Workspace, commitId: string): BranchRecord | undefined {
  if (db.commits.find(commitId)?.expired !== false) return undefined
  return db.branches.inWorkspace(workspace.id).find(({ headId }) => {
    const view = new View(db, headId)
    const { reverted, byId } = view.markOf(commitId)
    return view.held.has(commitId) && !reverted && byId === null
  })
}

async function addToTurn(
  db: Db,
  store: Store,
  workspace: Workspace,
  commitId: string,
  burst: Omit<CallRecord, 'concerns'>,
): Promise<void> {
  const branch = branchWith(db, workspace, commitId)
  if (!branch) return
  const manifest = db.manifests.of(commitId)
  const position = manifest.findLastIndex(({ late }) => late)
  const last = manifest[position]
  const isFull = manifest.filter(({ late }) => late).length >= mostLateEntries
  const follows = last?.late?.versionId === branch.versionId && (await stillHolds(store, last.changes, burst.before))
  const joins = last?.after && (isFull || follows) ? { ...last, after: last.after } : null
  const { before, after, changes, unsure } = joins ? await joined(store, joins, burst) : burst

  const name = `${commitId}/late-${joins ? position : manifest.length}`
  await store.keep(name, joins ? [before, after, joins.before, joins.after] : [before, after])
  db.transaction(() => {
    const present = branchWith(db, workspace, commitId)
    if (!present) return
    const late = { workspaceId: workspace.id, versionId: markAncestry(db, present) }
    const entry = { callId: null, before, after, include: [], changes, unsure, at: Date.now(), late }
    db.manifests.save(commitId, joins ? position : db.manifests.lengthOf(commitId), entry)
    const uncovered = uniqBy([...burst.uncovered, ...db.commits.get(commitId).uncovered], ({ path }) => path)
    db.commits.update(commitId, { files: toFileChanges(netChanges(db.manifests.of(commitId))), uncovered })
  })
}

/** A turn's own version never changes, since forks start from it. A copy of the latest marks who has the late writes. */
function markAncestry(db: Db, branch: BranchRecord): string {
  const latest = db.versions.get(branch.versionId)
  if (latest.id.endsWith(lateSuffix)) return latest.id
  const versionId = newId() + lateSuffix
  db.versions.save(branch.sessionId, { ...latest, id: versionId, parents: [latest.id] })
  db.branches.update(branch.id, { versionId }, { quiet: true })
  return versionId
}

async function stillHolds(store: Store, changes: readonly PathChange[], now: SnapshotId): Promise<boolean> {
  for (const { path, after } of changes) if (!sameState((await store.stateAt(now, path)) ?? after, after)) return false
  return true
}

/** The paths that somebody else changed between two bursts that both wrote them. */
function interrupted(earlier: readonly PathChange[], later: readonly PathChange[]): string[] {
  const left = new Map(earlier.map(({ path, after }) => [path, after]))
  return later.filter(({ path, before }) => !sameState(left.get(path) ?? before, before)).map(({ path }) => path)
}

/** Two bursts as one. Where that takes in another's change, its revert asks first. */
async function joined(store: Store, earlier: Burst, later: Burst): Promise<Burst> {
  const known = new Set(earlier.changes.map(({ path }) => path))
  const paths = later.changes.map(({ path }) => path)
  const touched = new Set(paths.flatMap((path) => [path, ...ancestorsOf(path)]))
  // What was there before must have its folders, even those that the first burst made.
  const holding = later.changes
    .filter(({ path, before }) => !known.has(path) && before.kind !== 'absent')
    .flatMap(({ path }) => ancestorsOf(path))
  const before = await snapshotTaking(
    store,
    earlier.before,
    later.before,
    touched.difference(known).union(new Set(holding)),
  )
  const after = await snapshotTaking(store, earlier.after, later.after, touched)
  const unsure = [earlier.unsure ?? [], later.unsure ?? [], interrupted(earlier.changes, later.changes)].flat()
  return { before, after, changes: await store.diff(before, after), unsure: [...new Set(unsure)] }
}
