import { branches, type BranchRecord } from '../../db/branches.ts'
import { commits, jumpsOf, type CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { CommitEffect, PlainEffect } from '../../db/effects.ts'
import { saveManifestEntry } from '../../db/manifests.ts'
import { operations } from '../../db/operations.ts'
import { indexText } from '../../db/search.ts'
import { sessions } from '../../db/sessions.ts'
import { saveVersion, type Version } from '../../db/versions.ts'
import { getWorkspace } from '../../db/workspaces.ts'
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
  const branch = branches.get(db, commit.branchId)
  const earlier = new View(db, branch.headId)
  if (jumpsOf(commit).conversation && parentIds[0]) setAsideLine(db, branch, parentIds[0])

  commits.put(db, commit)
  indexText(db, id, [commit.text, ...(commit.kind === 'merge' ? commit.merged.map(({ context }) => context) : [])])
  const manifest = [{ callId: null, before, after: files.snapshot, include: [], changes }, ...effect.carried]
  for (const [position, entry] of manifest.entries()) saveManifestEntry(db, id, position, entry)
  for (const { branchId, version } of effect.sources) {
    saveVersion(db, sessionId, version)
    if (branches.find(db, branchId)?.versionId === version.parents[0])
      branches.update(db, branchId, { versionId: version.id })
  }
  // A sub-agent may have started from the branch since the plan was made.
  const parents = effect.versionParents.map((parent) =>
    parent === commit.previousVersionId ? (branch.versionId ?? parent) : parent,
  )
  saveVersion(db, sessionId, { id, ...files, parents })
  branches.update(db, branch.id, { headId: id, versionId: id })
  setStanding(db, branch.id, 'open')
  sessions.update(db, sessionId, { updatedAt: Date.now() })

  const view = new View(db, id)
  for (const marked of new Set(earlier.revertedIds).symmetricDifference(new Set(view.revertedIds))) {
    db.touch({ table: 'commits', id: marked })
    // What a revert or a restore has overtaken is no longer where `undo` left it.
    const overtaken = !jumpsOf(commit).conversation && operations.find(db, marked)
    if (overtaken && overtaken.branchId === branch.id) operations.update(db, marked, { undoOrder: null, passed: false })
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
  const sources = merge.merged.flatMap(({ branchId }) => branches.find(db, branchId) ?? [])
  return sources.filter(({ kind, headId }) => kind === 'sub-agent' && merge.parentIds.includes(headId ?? ''))
}

function descendsFrom(db: Db, { parentBranchId: id }: BranchRecord, ancestorId: string): boolean {
  return id !== null && (id === ancestorId || descendsFrom(db, branches.get(db, id), ancestorId))
}

function retiring(db: Db, into: BranchRecord, mergeId: string): PlainEffect[] {
  const merge = commits.get(db, mergeId)
  if (lineOwnerOf(db, merge.branchId).id !== into.id) return []
  return subAgentsOf(db, merge).flatMap<PlainEffect>((source) => {
    const { id: branchId, workspaceId } = source
    if (descendsFrom(db, into, branchId)) return []
    const standing = { type: 'standing', branchId, from: standingOf(source), to: { mergedInto: into.id } } as const
    if (!workspaceId || getWorkspace(db, workspaceId).status !== 'ready') return standing
    return [standing, { type: 'worktree', workspaceId, to: 'removed', ofMerged: branchId }]
  })
}

/** Each sub-agent stands again as it did before the merge. */
function reopening(db: Db, into: BranchRecord, mergeId: string): PlainEffect[] {
  const retired = operations.find(db, mergeId)?.effects ?? []
  return subAgentsOf(db, commits.get(db, mergeId)).flatMap<PlainEffect>((source) => {
    const { id: branchId, mergedInto } = source
    if (mergedInto !== into.id) return []
    const to = retired.filter((it) => it.type === 'standing').find((it) => it.branchId === branchId)?.from ?? 'open'
    return [
      { type: 'standing', branchId, from: { mergedInto }, to },
      ...(to === 'open' ? bringingBack(db, source) : []),
    ]
  })
}
