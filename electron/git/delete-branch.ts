import { tipOf } from './refs.ts'
import { gitOn } from './run.ts'
import { listWorktrees } from './worktree-list.ts'

/** Leaves a branch that has moved on from `tip`, or that some other worktree has checked out. */
export async function deleteGitBranch(repository: string, branch: string, tip: string): Promise<void> {
  const [now, listed] = await Promise.all([tipOf(repository, branch), listWorktrees(repository)])
  if (now !== tip || listed.some((it) => it.branch === branch)) return
  await gitOn(repository, ['branch', '--quiet', '-D', '--', branch])
}
