import { branches } from '../../db/branches.ts'
import { getProject } from '../../db/projects.ts'
import { reviewDrafts } from '../../db/review-drafts.ts'
import { contentOf, hunksOf, unifiedDiff } from '../../merge/views.ts'
import { blame } from '../../review/blame.ts'
import { changesIn, diffOf } from '../../review/diffs.ts'
import { findFiles } from '../../review/find-files.ts'
import { textDiff } from '../../review/text-diff.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.review

export const review = {
  diff: calls.diff.handler(({ input, context }) => diffOf(context, input.scope)),
  patch: calls.patch.handler(async ({ input, context }) => {
    const { store, changes } = await changesIn(context, { type: 'commit', id: input.id })
    return unifiedDiff(store, changes)
  }),
  content: calls.content.handler(async ({ input, context }) =>
    contentOf(await context.snapshots.store(getProject(context.db, input.projectId).id), input.blob),
  ),
  textDiff: calls.textDiff.handler(async ({ input, context }) =>
    textDiff(await context.snapshots.store(getProject(context.db, input.projectId).id), input.before, input.after),
  ),
  hunks: calls.hunks.handler(async ({ input, context }) => {
    const { store, changes } = await changesIn(context, { type: 'commit', id: input.id })
    const change = changes.find(({ path }) => path === input.path)
    return change ? hunksOf(store, change) : []
  }),
  blame: calls.blame.handler(({ input, context }) =>
    blame(context, { ...input, projectId: getProject(context.db, input.projectId).id }),
  ),
  drafts: calls.drafts.handler(({ context }) => reviewDrafts.where(context.db, 'true ORDER BY rowid')),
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
  findFiles: calls.findFiles.handler(({ input, context }) => findFiles(context, input.workspaceId, input.query)),
}
