import { branches } from '../../db/branches.ts'
import { reviewDrafts } from '../../db/drafts.ts'
import { getProject } from '../../db/projects.ts'
import { hunksOf } from '../../merge/hunks.ts'
import { toFileDiffs } from '../../merge/plan.ts'
import { blame } from '../../review/blame.ts'
import { contentOf } from '../../review/content.ts'
import { changesIn } from '../../review/diffs.ts'
import { findFiles } from '../../review/find-files.ts'
import { textDiff, unifiedDiff } from '../../review/patches.ts'
import { absent, blobOf } from '../../snapshots/manifest.ts'
import type { Store } from '../../snapshots/store.ts'
import type { HostContext } from '../compose.ts'
import { handle } from '../implementer.ts'

/** Git ends when the caller stops waiting, or the host leaves. */
function whileAwaited({ leaving }: HostContext, call: AbortSignal | undefined): AbortSignal {
  return call ? AbortSignal.any([leaving, call]) : leaving
}

function storeOf({ db, snapshots }: HostContext, projectId: string): Promise<Store> {
  return snapshots.store(getProject(db, projectId).id)
}

export const review = handle('review', {
  async diff(context, { scope }) {
    const { projectId, changes } = await changesIn(context, scope)
    return { projectId, files: toFileDiffs(changes) }
  },
  async patch(context, { id }, signal) {
    const { projectId, changes } = await changesIn(context, { type: 'commit', id })
    return unifiedDiff(await storeOf(context, projectId), changes, whileAwaited(context, signal))
  },
  content: async (context, { projectId, blob }) => contentOf(await (await storeOf(context, projectId)).readBlob(blob)),
  textDiff: async (context, { projectId, before, after }, signal) =>
    textDiff(await storeOf(context, projectId), [before, after], whileAwaited(context, signal)),
  async hunks(context, { id, path }, signal) {
    const { projectId, changes } = await changesIn(context, { type: 'commit', id })
    const { before = absent, after = absent } = changes.find((change) => change.path === path) ?? {}
    return hunksOf(await storeOf(context, projectId), [blobOf(before), blobOf(after)], whileAwaited(context, signal))
  },
  async changesSince(context, { branchId, path, blob: before }, signal) {
    const store = await context.files.store(branches.get(context.db, branchId))
    const blob = blobOf((await store.stateAt((await context.files.present(branchId)).snapshot, path)) ?? absent)
    return { blob, hunks: await hunksOf(store, [before, blob], whileAwaited(context, signal)) }
  },
  blame: async (context, input, signal) =>
    blame(context.db, await storeOf(context, input.projectId), input, whileAwaited(context, signal)),
  drafts: ({ db }) => reviewDrafts.all(db),
  saveDraft({ db }, { draft }) {
    // Names a missing owner, which the table's own check would not.
    if (draft.type === 'conflict') getProject(db, draft.projectId)
    else branches.get(db, draft.branchId)
    reviewDrafts.put(db, draft)
  },
  dropDraft: ({ db }, { id }) => reviewDrafts.delete(db, id),
  findFiles: ({ workspaces }, { workspaceId, query }) => findFiles(workspaces.get(workspaceId), query),
})
