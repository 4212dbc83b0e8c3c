import type { RevertFileInput } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import { namesOf } from '../../../shared/renames.ts'
import type { Outcome } from '../../../shared/sessions.ts'
import { type CommitOf, newCommit } from '../../db/commits.ts'
import { linksTo } from '../../graph/lines.ts'
import { pathsOf, unsureOf } from '../../graph/manifests.ts'
import type { Plan } from '../../merge/plan.ts'
import { planRevert } from '../../merge/take-back.ts'
import { absent, blobOf, type SnapshotId } from '../../snapshots/manifest.ts'
import { isWork, type Proposal, type Scene } from '../proposal.ts'
import type { KindNeeds } from './needs.ts'

/** Takes a file, or one hunk of it, back to the branch's start, whoever changed it since. */
export async function revertFile(
  { operations }: KindNeeds,
  input: RevertFileInput,
  signal?: AbortSignal,
): Promise<Outcome> {
  const request = { branch: input.branchId, options: input, signal }
  return (await operations.change({ ...request, propose: (scene) => propose(scene, input) })).outcome
}

async function propose(
  scene: Scene,
  { path, blob, hunk: index, renamedFrom }: RevertFileInput,
): Promise<Proposal<CommitOf<'revert'>>> {
  const { db, store, branch, signal } = scene
  const { snapshot: now } = await scene.present()
  if (blobOf((await store.stateAt(now, path)) ?? absent) !== blob)
    throw new PleachError(
      'RefusedError',
      `${path} has changed since it was shown, so nothing was reverted. Look at it again.`,
    )
  const line = linksTo(db, branch.headId).map(({ id }) => id)
  const own = line.slice(line.indexOf(branch.baseId ?? '') + 1).filter((id) => !scene.view.isReverted(id))
  const unsure = own.flatMap((id) => unsureOf(db.manifests.of(id)))
  const start = db.versions.find(branch.startVersionId)
  const steps = start ? [{ before: start.snapshot, after: now, unsure }] : []
  const only = index === undefined ? { files: namesOf({ path, renamedFrom }) } : { hunk: { path, index } }
  const planOn = (files: SnapshotId): Promise<Plan> => planRevert(store, steps, files, { ...only, signal })
  const part = `${index === undefined ? '' : 'one hunk of '}${path}`
  return {
    before: now,
    plan: await planOn(now),
    commit: newCommit(branch, {
      kind: 'revert',
      title: `Reverted ${part}`,
      targetId: await lastWriter(scene, path, planOn),
      jumps: { conversation: false, files: false },
      narration: `The user reverted ${part} to how it was when this branch began. All other changes stay.`,
    }),
  }
}

/**
 * The newest commit without which the revert would not apply, or else the session's start. A rewind keeps the revert in
 * force for as long as it keeps that commit.
 */
async function lastWriter(
  { db, branch }: Scene,
  path: string,
  planOn: (files: SnapshotId) => Promise<Plan>,
): Promise<string> {
  let id = ''
  for ({ id } of linksTo(db, branch.headId).reverse()) {
    const commit = db.commits.get(id)
    const manifest = isWork(commit) && !commit.expired ? db.manifests.of(id) : []
    if (!manifest[0] || !pathsOf(manifest).includes(path)) continue
    const { changes, conflicts } = await planOn(manifest[0].before)
    if (conflicts.length > 0 || changes.length === 0) break
  }
  return id
}
