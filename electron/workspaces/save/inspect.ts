import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { WorktreeContents } from '../../../shared/contract/worktrees.ts'
import type { Db } from '../../db/database.ts'
import { getOrigin, getWorkspace, repositoryOf } from '../../db/workspaces.ts'
import { type BaseBranch, findBaseBranch, refsOf } from '../../git/base-branch.ts'
import { gitOn } from '../../git/run.ts'
import { readStatus } from '../../git/status.ts'
import { listWorktrees } from '../../git/worktree-list.ts'
import { folderBytes } from '../../system/folders.ts'
import { aloneIn } from '../../system/locks.ts'

/** What removing or resetting a worktree would take. */
export async function inspectWorktree(db: Db, workspaceId: string): Promise<WorktreeContents> {
  const workspace = getWorkspace(db, workspaceId)
  const { directory } = workspace
  const repository = repositoryOf(db, workspace)
  const all = repository ? await aloneIn(repository, () => listWorktrees(repository)) : []
  const listed = all.find((it) => it.directory === directory)
  const filled = listed && workspace.status !== 'creating' && existsSync(join(directory, '.git'))
  const base = repository && listed ? await findBaseBranch(repository, getOrigin(db, workspaceId)?.base) : null
  const [uncommitted, unmerged, bytes] = await Promise.all([
    filled ? readStatus(directory, { allSubmodules: true }) : [],
    repository && listed?.head ? unmergedCommits(repository, listed.head, base) : [],
    folderBytes(directory),
  ])
  return { uncommitted, unmerged, bytes, locked: listed?.locked ?? false, base: base?.name ?? null }
}

/** The commits that neither the primary checkout nor the base has, latest first. */
async function unmergedCommits(
  repository: string,
  head: string,
  base: BaseBranch | null,
): Promise<WorktreeContents['unmerged']> {
  const merged = ['HEAD', ...(base ? refsOf(base) : [])]
  const flags = ['--ignore-missing', '--no-commit-header', '--format=%H %s']
  const { stdout } = await gitOn(repository, ['rev-list', ...flags, head, '--not', ...merged, '--'])
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => ({ id: line.slice(0, head.length), subject: line.slice(head.length + 1) }))
}
