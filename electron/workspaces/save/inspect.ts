import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { WorktreeContents } from '../../../shared/contract/worktrees.ts'
import { type BaseBranch, findBaseBranch, refsOf } from '../../git/base-branch.ts'
import { gitOn } from '../../git/run.ts'
import { readStatus } from '../../git/status.ts'
import { listWorktrees } from '../../git/worktree-list.ts'
import { folderBytes } from '../../system/folders.ts'
import { aloneIn } from '../../system/locks.ts'
import type { Workspace } from '../workspace.ts'

/** What removing or resetting a worktree would take. */
export async function inspectWorktree({ record, repository, origin }: Workspace): Promise<WorktreeContents> {
  const { directory, status } = record
  const all = repository ? await aloneIn(repository, () => listWorktrees(repository)) : []
  const listed = all.find((it) => it.directory === directory)
  const filled = listed && status !== 'creating' && existsSync(join(directory, '.git'))
  const base = repository && listed ? await findBaseBranch(repository, origin?.base) : null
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
  return [...stdout.matchAll(/(\w+) ([^\n]*)\n/g)].map(([, id = '', subject = '']) => ({ id, subject }))
}
