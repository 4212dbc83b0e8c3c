import { branchesOf } from '../../db/branches.ts'
import { commitsOf } from '../../db/commits.ts'
import { sessions as records } from '../../db/sessions.ts'
import { exportSession } from '../../graph/export.ts'
import { forecastSoon } from '../../sessions/branches/forecast.ts'
import { searchSessions } from '../../sessions/conversation/search.ts'
import { locate } from '../../sessions/locate.ts'
import { createSession, deleteSession, listSessions } from '../../sessions/sessions.ts'
import { announceSession, toBranch, toCommit, toNode, toSession } from '../../sessions/views.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.sessions

export const sessions = {
  list: calls.list.handler(({ context }) => listSessions(context)),
  create: calls.create.handler(({ input, context }) => createSession(context, input)),
  locate: calls.locate.handler(({ input, context }) => locate(context, input)),
  get: calls.get.handler(({ input: { sessionId }, context }) => {
    const session = toSession(context, records.get(context.db, sessionId))
    forecastSoon(context, sessionId)
    const branches = branchesOf(context.db, sessionId).map((branch) => toBranch(context, branch))
    return { session, branches, clashes: context.live.clashes.get(sessionId) ?? [] }
  }),
  graph: calls.graph.handler(({ input, context: { db } }) => {
    const { id } = records.get(db, input.sessionId)
    const names = new Map(branchesOf(db, id).map((branch) => [branch.id, branch.name]))
    return commitsOf(db, id).map((commit) => toNode(commit, commit.sequence, names.get(commit.branchId) ?? ''))
  }),
  update: calls.update.handler(({ input, context }) => {
    const old = records.get(context.db, input.sessionId)
    const { title = old.title, pinned = old.pinned, archived = old.archived } = input
    records.update(context.db, old.id, { title, pinned, archived, titled: old.titled || input.title !== undefined })
    return announceSession(context, old.id)
  }),
  delete: calls.delete.handler(async ({ input, context }) => {
    await deleteSession(context, input.sessionId)
    return true as const
  }),
  export: calls.export.handler(({ input: { sessionId, format }, context }) => {
    const session = toSession(context, records.get(context.db, sessionId))
    const branches = branchesOf(context.db, sessionId).map((branch) => toBranch(context, branch))
    const commits = commitsOf(context.db, sessionId).map((commit) => toCommit(context, commit))
    return exportSession({ session, branches, commits }, format)
  }),
  search: calls.search.handler(({ input, context }) => searchSessions(context, input.query)),
}
