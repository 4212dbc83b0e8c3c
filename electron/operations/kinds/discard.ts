import { PleachError } from '../../../shared/errors.ts'
import type { BranchRecord } from '../../db/branches.ts'
import type { Db } from '../../db/database.ts'
import type { PlainEffect } from '../../db/effects.ts'
import { workspaceOf, type BranchFiles } from '../../graph/branch-files.ts'
import { owningBranch } from '../../graph/marks.ts'
import { lineOwnerOf } from '../../graph/set-aside.ts'
import { standingOf } from '../../graph/standing.ts'
import { bringingBack } from '../effects/worktree.ts'
import { newOperation } from '../log.ts'
import type { KindNeeds } from './needs.ts'

type DiscardNeeds = KindNeeds & { readonly files: BranchFiles }

/** Stops a branch, and saves and removes its worktree. It stays mergeable. */
export function discard(needs: DiscardNeeds, branchId: string, { byModel = false } = {}): Promise<string | null> {
  const branch = needs.db.branches.get(branchId)
  const title = `${byModel ? 'The agent discarded' : 'Discarded'} ${branch.label}`
  return perform(needs, branch, 'discard', title, discarding(needs.db, branch, byModel))
}

/** Discards the other attempts of a Best of N. */
export function keepAttempt(needs: DiscardNeeds, branchId: string): Promise<string | null> {
  const { db } = needs
  const kept = db.branches.get(branchId)
  if (!kept.groupId) throw new PleachError('InvalidInputError', `${kept.label} is not an attempt of a Best of N.`)
  const others = db.branches
    .of(kept.sessionId)
    .filter((it) => it.groupId === kept.groupId && it.id !== branchId && standingOf(it) === 'open')
  const effects = [...reopening(db, kept), ...others.flatMap((other) => discarding(db, other))]
  return perform(needs, kept, 'discard', `Kept ${kept.label}, and discarded the other attempts`, effects)
}

export function reopen(needs: DiscardNeeds, branchId: string): Promise<string | null> {
  const branch = needs.db.branches.get(branchId)
  if (branch.status !== 'discarded') throw new PleachError('NothingToDoError', `${branch.label} is not discarded.`)
  return perform(needs, branch, 'reopen', `Restored ${branch.label}`, reopening(needs.db, branch))
}

function discarding(db: Db, branch: BranchRecord, byModel = false): PlainEffect[] {
  const from = standingOf(branch)
  // The standing comes first, so that a parent which waits for the branch hears why it stopped.
  const effects: PlainEffect[] =
    from === 'discarded' ? [] : [{ type: 'standing', branchId: branch.id, from, to: 'discarded', byModel }]
  const workspace = workspaceOf(db, branch)
  return workspace ? [...effects, { type: 'worktree', workspaceId: workspace.id, to: 'removed' }] : effects
}

function reopening(db: Db, branch: BranchRecord): PlainEffect[] {
  if (branch.status !== 'discarded') return []
  return [...bringingBack(db, branch), { type: 'standing', branchId: branch.id, from: 'discarded', to: 'open' }]
}

/** It is undone from the parent, where the branch's card is. */
async function perform(
  { db, files, operations }: DiscardNeeds,
  { sessionId, parentBranchId, label }: BranchRecord,
  kind: 'discard' | 'reopen',
  title: string,
  effects: PlainEffect[],
): Promise<string | null> {
  const refusal = `Cannot discard ${label}: it is the session's own branch. Archive or delete the session.`
  if (!parentBranchId) throw new PleachError('RefusedError', refusal)
  if (effects.length === 0) return null
  const parent = owningBranch(db, lineOwnerOf(db, parentBranchId).id)
  const { id: workspaceId, projectId } = await files.nearestWorkspace(parent)
  return operations.perform(
    newOperation({ projectId, workspaceId, sessionId, branchId: parent.id, kind, title, effects }),
  )
}
