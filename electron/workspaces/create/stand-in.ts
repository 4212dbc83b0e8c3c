import { existsSync } from 'node:fs'
import { mkdir, rename } from 'node:fs/promises'
import { join } from 'node:path'
import { commitTree } from '../../git/refs.ts'
import { gitOn } from '../../git/run.ts'
import { deleteFolder } from '../../system/folders.ts'
import { aloneIn } from '../../system/locks.ts'

/**
 * The repository that owns the worktrees of a project without git or without a commit. Its HEAD is one empty commit.
 * It is not the snapshot store, whose refs an agent's git commands must not reach.
 */
export async function standInRepository(worktrees: string): Promise<string> {
  const repository = join(worktrees, '.repository')
  await aloneIn(repository, async () => {
    if (existsSync(repository)) return
    const draft = `${repository}-draft`
    await deleteFolder(draft)
    await mkdir(draft, { recursive: true })
    await gitOn(draft, ['init', '--quiet', '--bare', '--template=', '--initial-branch=empty'])
    const tree = (await gitOn(draft, ['mktree'])).stdout.trim()
    await gitOn(draft, ['update-ref', 'HEAD', await commitTree(draft, tree, [], 'Start empty')])
    await rename(draft, repository)
  })
  return repository
}
