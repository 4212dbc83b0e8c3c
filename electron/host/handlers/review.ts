import { branches } from '../../db/branches.ts'
import { getProject } from '../../db/projects.ts'
import { reviewDrafts } from '../../db/review-drafts.ts'
import { toFileDiffs } from '../../merge/plan.ts'
import { contentOf, hunksOf, unifiedDiff } from '../../merge/views.ts'
import { blame } from '../../review/blame.ts'
import { changesIn } from '../../review/diffs.ts'
import { findFiles } from '../../review/find-files.ts'
import { textDiff } from '../../review/text-diff.ts'
import { absent, blobOf } from '../../snapshots/manifest.ts'
import { implementer } from '../implementer.ts'
import type { Lifetime } from '../lifetime.ts'

const calls = implementer.review

/** Git ends when the caller stops waiting, or the host leaves. */
function whileAwaited({ leaving }: Lifetime, call: AbortSignal | undefined): AbortSignal {
  return call ? AbortSignal.any([leaving, call]) : leaving
}

export const review = {
  diff: calls.diff.handler(async ({ input, context }) => {
    const { projectId, changes } = await changesIn(context, input.scope)
    return { projectId, files: toFileDiffs(changes) }
  }),
  patch: calls.patch.handler(async ({ input, context, signal }) => {
    const { store, changes } = await changesIn(context, { type: 'commit', id: input.id })
    return unifiedDiff(store, changes, whileAwaited(context.lifetime, signal))
  }),
  content: calls.content.handler(async ({ input, context }) =>
    contentOf(await context.snapshots.store(getProject(context.db, input.projectId).id), input.blob),
  ),
  textDiff: calls.textDiff.handler(async ({ input, context, signal }) =>
    textDiff(
      await context.snapshots.store(getProject(context.db, input.projectId).id),
      input.before,
      input.after,
      whileAwaited(context.lifetime, signal),
    ),
  ),
  hunks: calls.hunks.handler(async ({ input, context, signal }) => {
    const { store, changes } = await changesIn(context, { type: 'commit', id: input.id })
    const change = changes.find(({ path }) => path === input.path)
    return change ? hunksOf(store, change, { signal: whileAwaited(context.lifetime, signal) }) : []
  }),
  changesSince: calls.changesSince.handler(async ({ input: { branchId, path, blob }, context, signal }) => {
    const branch = branches.get(context.db, branchId)
    const store = await context.files.store(branch)
    const after = (await store.stateAt((await context.files.present(branchId)).snapshot, path)) ?? absent
    const before = blob === null ? absent : ({ kind: 'file', blob, mode: 0o644 } as const)
    const hunks = await hunksOf(store, { before, after }, { signal: whileAwaited(context.lifetime, signal) })
    return { blob: blobOf(after), hunks }
  }),
  blame: calls.blame.handler(async ({ input, context }) =>
    blame(context.db, await context.snapshots.store(getProject(context.db, input.projectId).id), input),
  ),
  drafts: calls.drafts.handler(({ context }) => reviewDrafts.all(context.db)),
  saveDraft: calls.saveDraft.handler(({ input: { draft }, context }) => {
    // Names a missing owner, which the table's own check would not.
    if (draft.type === 'conflict') getProject(context.db, draft.projectId)
    else branches.get(context.db, draft.branchId)
    reviewDrafts.put(context.db, draft)
    return true as const
  }),
  dropDraft: calls.dropDraft.handler(({ input, context }) => {
    reviewDrafts.delete(context.db, input.id)
    return true as const
  }),
  findFiles: calls.findFiles.handler(({ input, context }) =>
    findFiles(context.workspaces.get(input.workspaceId), input.query),
  ),
}
