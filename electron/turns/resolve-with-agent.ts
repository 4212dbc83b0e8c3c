import type { MergeInput } from '../../shared/contract/operations.ts'
import { PleachError } from '../../shared/errors.ts'
import type { Resolution } from '../../shared/files.ts'
import { addUsage } from '../../shared/usage.ts'
import { branchOff } from '../graph/branching.ts'
import { choicesOf } from '../graph/sessions.ts'
import { setStanding } from '../graph/standing.ts'
import { resolvePlan } from '../merge/plan.ts'
import { proposeMerge } from '../operations/kinds/merge.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import { unlessAborted } from '../system/abort.ts'
import { newId } from '../system/ids.ts'
import { present } from '../system/present.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import type { Uses } from './needs.ts'
import type { Turns } from './turns.ts'

type ResolveNeeds = Uses<'db' | 'files' | 'operations' | 'settings'> & { workspaces: Workspaces; turns: Turns }

/** A sub-agent gets the merged files with markers. What it makes of the conflicted paths is offered, not applied. */
export async function resolveWithAgent(
  { db, files, operations, workspaces, turns, settings }: ResolveNeeds,
  input: MergeInput,
  signal?: AbortSignal,
): Promise<{ branchId: string; text: string; resolutions: Record<string, Resolution> }> {
  const scene = await operations.scene(input.into, signal)
  const { store, branch: target } = scene
  const { plan, before, commit } = await proposeMerge(scene, input)
  const { conflicts } = await resolvePlan(plan, { resolutions: input.resolutions })
  if (conflicts.length === 0) throw new PleachError('NothingToDoError', 'This merge has no conflicts left to resolve.')
  const marked = Object.fromEntries(
    conflicts.map(({ path, marked: blob }) => [path, blob ? 'markers' : 'keep'] as const),
  )
  const { changes } = await resolvePlan(plan, { resolutions: { ...input.resolutions, ...marked } })
  const merged = await snapshotWith(store, before, changes)
  const versionId = await files.keep(target, { id: newId(), snapshot: merged, parents: present(target.versionId) })
  const start = { kind: 'sub-agent', label: 'resolve conflicts', baseId: target.headId, versionId } as const
  const { id: branchId } = branchOff(db, target, start)

  const prompt = [
    'Resolve the conflicts of a merge in this folder. Keep the intent of both sides, leave no conflict markers, and change no other file.',
    ...conflicts.map(({ path, description }) => `- ${path}: ${description}`),
    ...commit.merged.map(({ label, context }) => `\nWhat happened on ${label}:\n${context}`),
  ].join('\n')
  const chosen = choicesOf(db, target, settings()).approve
  const approve = chosen === 'ask' ? 'edits' : chosen
  try {
    signal?.throwIfAborted()
    const { model, env } = input
    const { id } = await turns.send({
      branchId,
      prompt,
      approve,
      images: [],
      unattended: false,
      plan: false,
      model,
      env,
    })
    const { status, error, text, files: changed } = await unlessAborted(turns.wait(id), signal)
    if (status !== 'done')
      throw new PleachError('AgentError', `The agent did not resolve the conflicts. ${error ?? 'It was stopped.'}`)

    const { snapshot } = await files.present(branchId)
    const resolutions: Record<string, Resolution> = {}
    for (const { path } of conflicts.filter((conflict) => changed.some((file) => file.path === conflict.path))) {
      const state = await store.stateAt(snapshot, path)
      const blob = state?.kind === 'file' ? state.blob : null
      const isOpen = blob ? /^<{7} /m.test((await store.readBlob(blob)).toString()) : state?.kind !== 'absent'
      if (!isOpen) resolutions[path] = { blob }
    }
    return { branchId, text, resolutions }
  } finally {
    await turns.stop(branchId)
    const helper = db.branches.get(branchId)
    if (helper.workspaceId) await operations.throwAway(workspaces.get(helper.workspaceId))
    // It was a step of the merge and no branch of the user's, but what it spent still counts.
    db.transaction(() => {
      db.branches.update(target.id, { usage: addUsage(db.branches.get(target.id).usage, helper.usage) })
      db.notices.delete(branchId)
      if (db.branches.of(target.sessionId).some(({ parentBranchId }) => parentBranchId === branchId))
        setStanding(db, branchId, 'discarded')
      else db.branches.deleteWithCommits(branchId)
    })
  }
}
