import { searchSessions } from '../../graph/conversation/search.ts'
import { exportSession } from '../../graph/export.ts'
import { locateBranch } from '../../graph/locate.ts'
import { viewsOf } from '../../graph/marks.ts'
import { createSession, deleteSession } from '../../graph/sessions.ts'
import { toBranch, toCommit, toNode, toSession } from '../../graph/views.ts'
import { openDirectory } from '../../workspaces/projects/open.ts'
import { handle } from '../implementer.ts'

export const sessions = handle('sessions', {
  list: ({ db }) => db.sessions.list().map((session) => toSession(db, session)),
  create: async ({ db, maker }, input) => toSession(db, await createSession(db, maker, input)),
  locate: async ({ db, workspaces }, input) =>
    locateBranch(db, await openDirectory(db, workspaces, input.directory), input),
  get({ db, forecasts }, { sessionId }) {
    const session = toSession(db, db.sessions.get(sessionId))
    const branches = db.branches.of(sessionId).map((branch) => toBranch(db, branch))
    forecasts.renewSoon(sessionId)
    return { session, branches, clashes: forecasts.of(sessionId) }
  },
  graph({ db }, { sessionId }) {
    const viewOf = viewsOf(db)
    return db.commits.of(db.sessions.get(sessionId).id).map((commit) => toNode(db, commit, viewOf(commit.branchId)))
  },
  update({ db }, input) {
    const old = db.sessions.get(input.sessionId)
    const { title = old.title, pinned = old.pinned, archived = old.archived } = input
    const titled = old.titled || input.title !== undefined
    return toSession(db, db.sessions.update(old.id, { title, pinned, archived, titled }))
  },
  delete: ({ db, locks, files }, { sessionId }) => deleteSession(db, locks, files, sessionId),
  export({ db }, { sessionId, format }) {
    const session = toSession(db, db.sessions.get(sessionId))
    const branches = db.branches.of(sessionId).map((branch) => toBranch(db, branch))
    const viewOf = viewsOf(db)
    const commits = db.commits.of(sessionId).map((commit) => toCommit(db, commit, viewOf(commit.branchId)))
    return exportSession({ session, branches, commits }, format)
  },
  search: ({ db }, { query }) => searchSessions(db, query),
})
