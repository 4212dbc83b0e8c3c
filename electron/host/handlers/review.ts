import { hunksOf } from '../../merge/hunks.ts'
import { withRenames } from '../../merge/renames.ts'
import { blame } from '../../review/blame/blame.ts'
import { contentOf } from '../../review/content.ts'
import { changesIn } from '../../review/diffs.ts'
import { findFiles } from '../../review/find-files.ts'
import { unifiedDiff } from '../../merge/unified-diff.ts'
import { textDiff } from '../../review/patches.ts'
import { absent, blobOf } from '../../snapshots/manifest.ts'
import type { Store } from '../../snapshots/store.ts'
import type { HostContext } from '../compose.ts'
import { handle } from '../implementer.ts'

/** Git ends when the caller stops waiting, or the host leaves. */
function whileAwaited({ leaving }: HostContext, call: AbortSignal | undefined): AbortSignal {
  return call ? AbortSignal.any([leaving, call]) : leaving
}

function storeOf({ db, snapshots }: HostContext, projectId: string): Promise<Store> {
  return snapshots.store(db.projects.get(projectId).id)
}

export const review = handle('review', {
  async diff(context, { scope }, signal) {
    const { projectId, changes } = await changesIn(context, scope)
    return {
      projectId,
      files: await withRenames(await storeOf(context, projectId), changes, whileAwaited(context, signal)),
    }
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
    const store = await context.files.store(context.db.branches.get(branchId))
    const blob = blobOf((await store.stateAt((await context.files.present(branchId)).snapshot, path)) ?? absent)
    return { blob, hunks: await hunksOf(store, [before, blob], whileAwaited(context, signal)) }
  },
  async blame(context, { line, fromId, ...file }, signal) {
    const { lines, turns } = await blame(context, { ...file, commitId: fromId }, whileAwaited(context, signal))
    const turn = turns.find(({ id }) => id === lines[line - 1]?.id)
    return turn ? { sessionId: turn.sessionId, branchId: turn.branchId, commitId: turn.id } : null
  },
  blameFile: (context, input, signal) => blame(context, input, whileAwaited(context, signal)),
  drafts: ({ db }) => db.reviewDrafts.all(),
  saveDraft({ db }, { draft }) {
    // Names a missing owner, which the table's own check would not.
    if (draft.type === 'conflict') db.projects.get(draft.projectId)
    else db.branches.get(draft.branchId)
    db.reviewDrafts.put(draft)
  },
  dropDraft: ({ db }, { id }) => db.reviewDrafts.delete(id),
  findFiles: ({ workspaces }, { workspaceId, query }) => findFiles(workspaces.get(workspaceId), query),
})
