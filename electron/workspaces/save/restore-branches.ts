import { getOrigin, setOrigin } from '../../db/workspaces.ts'
import { resolveCommit } from '../../git/refs.ts'
import { git, gitOn } from '../../git/run.ts'
import { listWorktrees } from '../../git/worktree-list.ts'
import type { WorktreesContext } from '../context.ts'
import type { SavedWorktree } from './saved.ts'

/**
 * Puts a worktree's HEAD, and the branch that its removal deleted, back where they were. A branch that has since been
 * moved or checked out elsewhere is somebody's work: it stays, and the saved commits get a name beside it.
 */
export async function restoreBranches(ctx: WorktreesContext, saved: SavedWorktree, directory: string): Promise<void> {
  const { repository, head, branch, ownBranch } = saved
  const listed = await listWorktrees(repository)

  const place = async (wanted: string, commit: string): Promise<string> => {
    const holder = listed.find((it) => it.branch === wanted)?.directory
    const tip = await resolveCommit(repository, `refs/heads/${wanted}`)
    const usable = holder ? holder === directory : tip === null || tip === commit
    const name = usable ? wanted : `${wanted}-restored-${saved.id.slice(0, 6)}`
    await gitOn(repository, ['update-ref', '-m', 'pleach: undo', `refs/heads/${name}`, commit])
    if (wanted === ownBranch?.name) {
      const origin = getOrigin(ctx.db, saved.workspaceId)
      if (origin) setOrigin(ctx.db, saved.workspaceId, { ...origin, branch: name })
      for (const [key, value] of saved.kind === 'remove' ? ownBranch.config : []) {
        await gitOn(repository, ['config', '--replace-all', `branch.${name}${key.slice(key.lastIndexOf('.'))}`, value])
      }
    }
    return name
  }

  if (saved.kind === 'remove' && ownBranch && ownBranch.name !== branch) {
    const stayed = await resolveCommit(repository, `refs/heads/${ownBranch.name}`)
    if (stayed !== ownBranch.tip) await place(ownBranch.name, ownBranch.tip)
  }
  if (branch) {
    await git(directory, ['symbolic-ref', 'HEAD', `refs/heads/${head ? await place(branch, head) : branch}`])
  } else if (head) {
    await git(directory, ['update-ref', '--no-deref', 'HEAD', head])
  }
}
