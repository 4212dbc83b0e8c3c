import { branchesOf } from '../../db/branches.ts'
import { commitsOf } from '../../db/commits.ts'
import { listSessions, sessions as records } from '../../db/sessions.ts'
import { searchSessions } from '../../graph/conversation/search.ts'
import { exportSession } from '../../graph/export.ts'
import { locateBranch } from '../../graph/locate.ts'
import { viewsOf } from '../../graph/marks.ts'
import { createSession, deleteSession } from '../../graph/sessions.ts'
import { toBranch, toCommit, toNode, toSession } from '../../graph/views.ts'
import { openDirectory } from '../../workspaces/projects/open.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.sessions

export const sessions = {
  list: calls.list.handler(({ context: { db } }) => listSessions(db).map((session) => toSession(db, session))),
  create: calls.create.handler(async ({ input, context: { db, maker } }) =>
    toSession(db, await createSession(db, maker, input)),
  ),
  locate: calls.locate.handler(async ({ input, context: { db, workspaces } }) =>
    locateBranch(db, await openDirectory(db, workspaces, input.directory), input),
  ),
  get: calls.get.handler(({ input: { sessionId }, context: { db, forecasts } }) => {
    const session = toSession(db, records.get(db, sessionId))
    forecasts.renewSoon(sessionId)
    return {
      session,
      branches: branchesOf(db, sessionId).map((branch) => toBranch(db, branch)),
      clashes: forecasts.of(sessionId),
    }
  }),
  graph: calls.graph.handler(({ input, context: { db } }) => {
    const viewOf = viewsOf(db)
    return commitsOf(db, records.get(db, input.sessionId).id).map((commit) =>
      toNode(db, commit, viewOf(commit.branchId)),
    )
  }),
  update: calls.update.handler(({ input, context: { db } }) => {
    const old = records.get(db, input.sessionId)
    const { title = old.title, pinned = old.pinned, archived = old.archived } = input
    return toSession(
      db,
      records.update(db, old.id, { title, pinned, archived, titled: old.titled || input.title !== undefined }),
    )
  }),
  delete: calls.delete.handler(async ({ input, context: { db, locks, files } }) => {
    await deleteSession(db, locks, files, input.sessionId)
    return true as const
  }),
  export: calls.export.handler(({ input: { sessionId, format }, context: { db } }) => {
    const session = toSession(db, records.get(db, sessionId))
    const viewOf = viewsOf(db)
    const commits = commitsOf(db, sessionId).map((commit) => toCommit(db, commit, viewOf(commit.branchId)))
    return exportSession(
      { session, branches: branchesOf(db, sessionId).map((branch) => toBranch(db, branch)), commits },
      format,
    )
  }),
  search: calls.search.handler(({ input, context }) => searchSessions(context.db, input.query)),
}
