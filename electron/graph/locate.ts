import { maxBy } from 'es-toolkit'
import type { Api } from '../../shared/contract/index.ts'
import type { Opened } from '../../shared/contract/projects.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import { startSession } from './sessions.ts'
import { toBranch, toSession } from './views.ts'

type Located = Awaited<ReturnType<Api['sessions']['locate']>>

/** The session and branch that a command in an opened folder acts on. In a sub-agent's or a fork's worktree, it is that branch. */
export function locateBranch(
  db: Db,
  { project, workspace, subfolder }: Opened,
  input: { sessionId?: string; fresh: boolean },
): Located {
  const here = db.branches.inWorkspace(workspace.id)
  const pick = (): BranchRecord | undefined => {
    if (input.sessionId) {
      const named = db.sessions.get(input.sessionId)
      return here.find(({ sessionId }) => sessionId === named.id) ?? db.branches.get(named.mainBranchId)
    }
    const open = input.fresh ? [] : here.filter(({ sessionId }) => !db.sessions.get(sessionId).archived)
    return maxBy(open.toReversed(), ({ sessionId }) => db.sessions.get(sessionId).updatedAt)
  }
  const branch = pick() ?? db.branches.get(startSession(db, workspace, subfolder).mainBranchId)
  const session = db.sessions.get(branch.sessionId)
  return {
    session: toSession(db, session),
    branch: toBranch(db, branch),
    workspaceId: workspace.id,
    subfolder: session.projectId === project.id ? subfolder : session.subfolder,
  }
}
