import type { Branch, Session } from '../../shared/sessions.ts'
import { branches, branchesIn, type BranchRecord } from '../db/branches.ts'
import { sessions } from '../db/sessions.ts'
import { openDirectory } from '../workspaces/projects/open.ts'
import type { SessionsContext } from './context.ts'
import { startSession } from './sessions.ts'
import { toBranch, toSession } from './views.ts'

export interface Located {
  readonly session: Session
  readonly branch: Branch
  readonly workspaceId: string
  readonly subfolder: string
}

/** In a sub-agent's or a fork's worktree, a command acts on that branch. */
export async function locate(
  ctx: SessionsContext,
  input: { directory: string; sessionId?: string; fresh: boolean },
): Promise<Located> {
  const { project, workspace, subfolder } = await openDirectory(ctx, input.directory)
  const here = branchesIn(ctx.db, workspace.id)
  const pick = (): BranchRecord | undefined => {
    if (input.sessionId) {
      const named = sessions.get(ctx.db, input.sessionId)
      return here.find(({ sessionId }) => sessionId === named.id) ?? branches.get(ctx.db, named.mainBranchId)
    }
    if (input.fresh) return undefined
    const open = here
      .map((branch) => ({ branch, session: sessions.get(ctx.db, branch.sessionId) }))
      .filter(({ session }) => !session.archived)
    return open.toSorted((a, b) => a.session.updatedAt - b.session.updatedAt).at(-1)?.branch
  }
  const branch = pick() ?? branches.get(ctx.db, startSession(ctx, project.id, workspace.id, subfolder).mainBranchId)
  const session = sessions.get(ctx.db, branch.sessionId)
  return {
    session: toSession(ctx, session),
    branch: toBranch(ctx, branch),
    workspaceId: workspace.id,
    subfolder: session.projectId === project.id ? subfolder : session.subfolder,
  }
}
