import type { Save } from '../../db/saves.ts'
import { tipOf } from '../../git/refs.ts'
import { git, gitOn } from '../../git/run.ts'
import { listWorktrees } from '../../git/worktree-list.ts'
import type { Workspace } from '../workspace.ts'

/**
 * Puts a worktree's HEAD, and the branch that its removal deleted, back where they were. A branch that has since been
 * moved or checked out elsewhere is somebody's work: it stays, and the saved commits get a name beside it.
 */
export async function restoreBranches(workspace: Workspace, save: Save): Promise<void> {
  const { directory } = workspace.record
  const { repository, head, branch, ownBranch } = save
  const listed = await listWorktrees(repository)

  const place = async (wanted: string, commit: string): Promise<string> => {
    const holder = listed.find((it) => it.branch === wanted)?.directory
    const tip = await tipOf(repository, wanted)
    const usable = holder ? holder === directory : tip === null || tip === commit
    const name = usable ? wanted : `${wanted}-restored-${save.id.slice(0, 6)}`
    await gitOn(repository, ['update-ref', '-m', 'pleach: undo', `refs/heads/${name}`, commit])
    if (wanted === ownBranch?.name) {
      workspace.updateOrigin({ branch: name })
      for (const [key, value] of save.kind === 'remove' ? ownBranch.config : []) {
        await gitOn(repository, ['config', '--replace-all', `branch.${name}${key.slice(key.lastIndexOf('.'))}`, value])
      }
    }
    return name
  }

  if (save.kind === 'remove' && ownBranch && ownBranch.name !== branch) {
    const stayed = await tipOf(repository, ownBranch.name)
    if (stayed !== ownBranch.tip) await place(ownBranch.name, ownBranch.tip)
  }
  if (branch) {
    await git(directory, ['symbolic-ref', 'HEAD', `refs/heads/${head ? await place(branch, head) : branch}`])
  } else if (head) {
    await git(directory, ['update-ref', '--no-deref', 'HEAD', head])
  }
}
