import type { BranchRecord } from '../../db/branches.ts'
import { jumpsOf, type CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { CommitEffect, PlainEffect } from '../../db/effects.ts'
import type { Version } from '../../db/versions.ts'
import { linkOf } from '../../graph/lines.ts'
import { ancestryFor, View } from '../../graph/marks.ts'
import { lineOwnerOf, setAsideLine } from '../../graph/set-aside.ts'
import { setStanding, standingOf } from '../../graph/standing.ts'
import { reachableFrom } from '../../merge/bases.ts'
import { bringingBack } from './worktree.ts'

/** Adds an operation's commit to the graph. Answers with what follows for the sub-agents whose merges came or went. */
export function recordCommit(db: Db, effect: CommitEffect, files: Pick<Version, 'snapshot' | 'head'>): PlainEffect[] {
  const { commit, before, changes } = effect
  const { id, sessionId, parentIds } = commit
  const branch = db.branches.get(commit.branchId)
  const earlier = new View(db, branch.headId)
  if (jumpsOf(commit).conversation && parentIds[0]) setAsideLine(db, branch, parentIds[0])

  db.commits.put(commit)
  if (effect.git?.changes.length) db.git.saveChanges(id, effect.git.changes)
  db.search.index(id, [commit.text, ...(commit.kind === 'merge' ? commit.merged.map(({ context }) => context) : [])])
  const manifest = [{ callId: null, before, after: files.snapshot, include: [], changes }, ...effect.carried]
  for (const [position, entry] of manifest.entries()) db.manifests.save(id, position, entry)
  for (const { branchId, version } of effect.sources) {
    db.versions.save(sessionId, version)
    if (db.branches.find(branchId)?.versionId === version.parents[0])
      db.branches.update(branchId, { versionId: version.id })
  }
  // A sub-agent may have started from the branch since the plan was made.
  const parents = effect.versionParents.map((parent) =>
    parent === commit.previousVersionId ? (branch.versionId ?? parent) : parent,
  )
  db.versions.save(sessionId, { id, ...files, parents })
  db.branches.update(branch.id, { headId: id, versionId: id })
  setStanding(db, branch.id, 'open')
  db.sessions.update(sessionId, { updatedAt: Date.now() })

  const view = new View(db, id)
  for (const marked of new Set(earlier.revertedIds).symmetricDifference(new Set(view.revertedIds))) {
    db.touch({ table: 'commits', id: marked })
    // What a revert or a restore has overtaken is no longer where `undo` left it.
    const overtaken = !jumpsOf(commit).conversation && db.operations.find(marked)
    if (overtaken && overtaken.branchId === branch.id) db.operations.update(marked, { undoOrder: null, passed: false })
  }

  const [were, are] = [mergesInForce(db, earlier), mergesInForce(db, view)]
  const { conversation, files: jumpsFiles } = jumpsOf(commit)
  // A jump of the conversation alone leaves the files of the merges that it passes.
  const staying = conversation && !jumpsFiles ? reachableFrom(ancestryFor(db, [branch]), [id]) : new Set()
  const left = [...were.difference(are).difference(staying)].flatMap((mergeId) => reopening(db, branch, mergeId))
  return [...left, ...[...are.difference(were)].flatMap((mergeId) => retiring(db, branch, mergeId))]
}

function mergesInForce(db: Db, view: View): Set<string> {
  const bringsFiles = (id: string): boolean => ['files', 'both'].includes(linkOf(db, id).brings ?? '')
  return new Set(view.held.values().filter((id) => bringsFiles(id) && !view.isReverted(id)))
}

/** The sub-agents of a merge that have done nothing since. */
function subAgentsOf(db: Db, merge: CommitRecord): BranchRecord[] {
  if (merge.kind !== 'merge') return []
  const sources = merge.merged.flatMap(({ branchId }) => db.branches.find(branchId) ?? [])
  return sources.filter(({ kind, headId }) => kind === 'sub-agent' && merge.parentIds.includes(headId ?? ''))
}

function descendsFrom(db: Db, { parentBranchId: id }: BranchRecord, ancestorId: string): boolean {
  return id !== null && (id === ancestorId || descendsFrom(db, db.branches.get(id), ancestorId))
}

function retiring(db: Db, into: BranchRecord, mergeId: string): PlainEffect[] {
  const merge = db.commits.get(mergeId)
  if (lineOwnerOf(db, merge.branchId).id !== into.id) return []
  return subAgentsOf(db, merge).flatMap<PlainEffect>((source) => {
    const { id: branchId, workspaceId } = source
    if (descendsFrom(db, into, branchId)) return []
    const standing = { type: 'standing', branchId, from: standingOf(source), to: { mergedInto: into.id } } as const
    if (!workspaceId || db.workspaces.get(workspaceId).status !== 'ready') return standing
    return [standing, { type: 'worktree', workspaceId, to: 'removed', ofMerged: branchId }]
  })
}

/** Each sub-agent stands again as it did before the merge. */
function reopening(db: Db, into: BranchRecord, mergeId: string): PlainEffect[] {
  const retired = db.operations.find(mergeId)?.effects ?? []
  return subAgentsOf(db, db.commits.get(mergeId)).flatMap<PlainEffect>((source) => {
    const { id: branchId, mergedInto } = source
    if (mergedInto !== into.id) return []
    const to = retired.filter((it) => it.type === 'standing').find((it) => it.branchId === branchId)?.from ?? 'open'
    return [
      { type: 'standing', branchId, from: { mergedInto }, to },
      ...(to === 'open' ? bringingBack(db, source) : []),
    ]
  })
}
