import { messageOf } from '../../shared/errors.ts'
import type { Uncovered } from '../../shared/files.ts'
import { inverted, toFileChanges } from '../graph/manifests.ts'
import { writtenInLastCall } from '../sandbox/monitor/last-calls.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import { snapshotFollowing } from '../snapshots/calls/out-of-sight.ts'
import { recordCall } from '../snapshots/calls/record.ts'
import { nothingWritten } from '../snapshots/calls/writers.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import { ancestorsOf, onDisk, parentOf } from '../snapshots/paths.ts'
import { statsOf } from '../system/stats.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import { commandOf, evidenceOf } from './backup.ts'
import { closeTurn, type Ending } from './close-turn.ts'
import type { Heartbeat } from './heartbeat.ts'
import type { Uses } from './needs.ts'

/** Closes the turns that a killed host left open. One that cannot be read is reported, and keeps no other open. */
export async function recoverTurns(
  needs: Uses<'db' | 'home'> & { workspaces: Workspaces },
  heartbeat: Heartbeat,
): Promise<void> {
  const { db, workspaces } = needs
  for (const commit of db.commits.running()) {
    if (commit.kind !== 'turn') {
      db.commits.update(commit.id, { status: 'interrupted' })
      continue
    }
    let closed: Closed = { files: null, uncovered: [] }
    let error: string | null = null
    try {
      if (commit.workspaceId && db.operations.find(commit.id))
        closed = await closeManifest(needs, workspaces.get(commit.workspaceId), commit.id, heartbeat.endOf(commit))
    } catch (cause) {
      error = `Pleach stopped during this turn, and the files could not be read afterwards, so a revert may miss its last call. ${messageOf(cause)}`
    }
    db.commits.update(commit.id, { previewRevert: true })
    closeTurn(db, commit, { status: 'interrupted', error, ...closed })
    db.notices.add(commit, 'failed', error ?? `Pleach stopped during "${commit.title}".`)
  }
  // What leaves the queue unsent is returned to the draft.
  for (const { id } of db.branches.active())
    db.branches.update(id, { status: 'interrupted', statusText: null, queue: [] })
  for (const { id, label, name, reportsTo } of db.branches.owingReports()) {
    const news = `Pleach stopped before sub-agent "${label}" had reported. Its branch, ${name}, has what it did so far.`
    db.transaction(() => {
      const lead = db.branches.find(reportsTo ?? null)
      if (lead) db.branches.addReport(lead.id, news, lead.headId)
      db.branches.update(id, { reportsTo: null }, { quiet: true })
    })
  }
}

/** Files are stamped by a clock that ticks only every few milliseconds. */
const fileClockLagMs = 10

type Closed = Pick<Ending, 'files' | 'uncovered'>

/** Gives the call that was writing its "after": the files as they are now, without what changed after `end`. */
async function closeManifest(
  { db, home }: Uses<'db' | 'home'>,
  workspace: Workspace,
  commitId: string,
  end: number,
): Promise<Closed> {
  const tracker = await workspace.tracker()
  const { store } = tracker
  const manifest = db.manifests.of(commitId)
  const uncovered: Uncovered[] = []
  let snapshot = manifest.findLast(({ late }) => !late)?.after ?? (await tracker.snapshot())
  for (const [position, entry] of manifest.entries()) {
    if (entry.after) continue
    const { after: now } = await snapshotFollowing(tracker, entry.before, entry.include)
    const later = await changedAfter(tracker.root, await store.diff(entry.before, now), end)
    snapshot = await snapshotWith(store, now, inverted(later))
    const since = db.commits.get(commitId).createdAt - fileClockLagMs
    const provenance = { since, earlier: [], command: commandOf(db, commitId, entry.callId), departed: null }
    // Format 5 kept no times, and its turns revert as they did.
    const evidence = entry.at
      ? evidenceOf(
          entry.include,
          writtenInLastCall(home.lastCalls, workspace.record.directory, entry.at) ?? {
            ...nothingWritten,
            delegated: true,
          },
        )
      : ({ ...nothingWritten, rest: 'own' } as const)
    const record = await recordCall(tracker, { before: entry.before, after: snapshot }, provenance, evidence)
    const { before, after, changes, unsure, uncovered: left } = record
    await store.keep(`${commitId}/recovered-${position}`, [before, after])
    db.manifests.save(commitId, position, { ...entry, before, after, changes, unsure })
    const reason = 'It changed after Pleach had stopped, so it does not count as this turn’s.'
    uncovered.push(...left, ...toFileChanges(later).map(({ path }) => ({ path, reason })))
  }
  await store.keep(`${commitId}/${snapshot}`, [snapshot])
  return { files: { snapshot, head: await workspace.head() }, uncovered }
}

async function changedAfter(root: string, changes: readonly PathChange[], end: number): Promise<PathChange[]> {
  const isLate = async (path: string): Promise<boolean | undefined> => {
    const stats = await statsOf(onDisk(root, path))
    return stats ? stats.ctimeMs > end : undefined
  }
  const late = new Set<string>()
  for (const { path, after } of changes) if (after.kind !== 'absent' && (await isLate(path))) late.add(path)
  const explained = new Set(late.values().map(parentOf))
  const gone = new Set(changes.filter(({ after }) => after.kind === 'absent').map(({ path }) => path))
  for (const path of gone) {
    // Only its folder's time tells of a deletion. In doubt it is the turn's, whose revert brings the file back.
    const folder = ancestorsOf(path).findLast((it) => !gone.has(it)) ?? ''
    if (!explained.has(folder) && (await isLate(folder))) late.add(path)
  }
  // A folder that holds the turn's own work is the turn's.
  const needed = new Set(
    changes.filter(({ path }) => !late.has(path) && !gone.has(path)).flatMap(({ path }) => ancestorsOf(path)),
  )
  return changes.filter(({ path }) => late.has(path) && !needed.has(path))
}
