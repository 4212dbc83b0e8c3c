import { branches } from '../../db/branches.ts'
import { reviewDrafts } from '../../db/drafts.ts'
import { getProject } from '../../db/projects.ts'
import { toFileDiffs } from '../../merge/plan.ts'
import { contentOf, hunksOf, unifiedDiff } from '../../merge/views.ts'
import { blame } from '../../review/blame.ts'
import { changesIn } from '../../review/diffs.ts'
import { findFiles } from '../../review/find-files.ts'
import { textDiff } from '../../review/text-diff.ts'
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
    const { store, changes } = await changesIn(context, { type: 'commit', id })
    return unifiedDiff(store, changes, whileAwaited(context, signal))
  },
  content: async (context, { projectId, blob }) => contentOf(await storeOf(context, projectId), blob),
  textDiff: async (context, { projectId, before, after }, signal) =>
    textDiff(await storeOf(context, projectId), before, after, whileAwaited(context, signal)),
  async hunks(context, { id, path }, signal) {
    const { store, changes } = await changesIn(context, { type: 'commit', id })
    const change = changes.find((each) => each.path === path)
    return change ? hunksOf(store, change, { signal: whileAwaited(context, signal) }) : []
  },
  async changesSince(context, { branchId, path, blob }, signal) {
    const store = await context.files.store(branches.get(context.db, branchId))
    const after = (await store.stateAt((await context.files.present(branchId)).snapshot, path)) ?? absent
    const before = blob === null ? absent : ({ kind: 'file', blob, mode: 0o644 } as const)
    const hunks = await hunksOf(store, { before, after }, { signal: whileAwaited(context, signal) })
    return { blob: blobOf(after), hunks }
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
