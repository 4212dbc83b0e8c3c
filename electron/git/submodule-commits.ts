import { existsSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { isWithin } from '../system/paths.ts'
import { copyRepository, gitFolderOf, keepCommit } from './local-copies.ts'
import { git } from './run.ts'
import { hasSubmodules, listSubmodules } from './submodules.ts'

/**
 * Gives the project's own checkout the commits that only a worktree's submodules have. Their repositories go with the
 * worktree, while a commit that was landed or pushed may name one of those commits for good.
 */
export async function handOverSubmoduleCommits(repository: string, checkout: string): Promise<void> {
  const entry = gitFolderOf(checkout)
  if (!entry || entry === repository || !hasSubmodules(checkout)) return
  for (const path of await listSubmodules(checkout)) {
    const folder = join(checkout, path)
    const own = gitFolderOf(folder)!
    const unpushed = await git(folder, [
      'rev-list',
      '--ignore-missing',
      'HEAD',
      '--branches',
      '--not',
      '--remotes',
      '--',
    ])
    const tips = (await git(folder, ['rev-list', '--ignore-missing', '--no-walk', 'HEAD', '--branches', '--'])).stdout
    const commits = tips.split('\n').filter((tip) => tip && unpushed.stdout.includes(tip))
    if (commits.length === 0) continue
    const place = isWithin(entry, own) ? relative(entry, own) : join('modules', path)
    const copy = gitFolderOf(join(dirname(repository), path)) ?? join(repository, place)
    if (!existsSync(join(copy, 'HEAD'))) await copyRepository(own, copy, {})
    for (const commit of commits) await keepCommit(copy, commit, own)
  }
}
