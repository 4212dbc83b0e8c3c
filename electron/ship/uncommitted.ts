import { existsSync } from 'node:fs'
import { copyFile, readFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { commitTree, headOf, synced } from '../git/refs.ts'
import { withSpareIndex } from '../git/spare-index.ts'
import { readStatus, type Uncommitted } from '../git/status.ts'
import { gitIn, gitPath, type Checkout } from './checkout.ts'

export function listUncommitted({ directory, env }: Checkout): Promise<Uncommitted[]> {
  return readStatus(directory, { env })
}

export async function isMerging({ directory }: Checkout): Promise<boolean> {
  return (await headOf(directory, 'MERGE_HEAD')) !== null
}

/** Unlike `add`, this takes a path whose deletion is already staged. */
export async function stageAsOnDisk(checkout: Checkout, files: readonly { path: string }[]): Promise<void> {
  const input = files.map(({ path }) => `${path}\0`).join('')
  if (input) await gitIn(checkout, ['update-index', '--add', '--remove', '-z', '--stdin'], { input })
}

/** The name of what is being merged in. Only the merge's message has it, once that branch has moved on. */
export async function mergingFrom(checkout: Checkout): Promise<string | null> {
  if (!(await isMerging(checkout))) return null
  const file = await gitPath(checkout, 'MERGE_MSG')
  const message = existsSync(file) ? await readFile(file, 'utf8') : ''
  const named = /^Merge [\w -]+ '(\S+)'/.exec(message)?.[1]
  return named ?? (await gitIn(checkout, ['name-rev', '--name-only', '--always', 'MERGE_HEAD'])).stdout.trim()
}

/** Commits the tracked files as they are on disk, on no branch, and answers with how to get one back. */
export async function saveTrackedFiles(checkout: Checkout, before: string): Promise<string> {
  const { repository, branch, head, env } = checkout
  const index = await gitPath(checkout, 'index')
  const tree = await withSpareIndex(dirname(index), async (copy) => {
    const options = { env: { ...env, GIT_INDEX_FILE: copy } }
    await copyFile(index, copy)
    await gitIn(checkout, [...synced, 'add', '--update'], options)
    return (await gitIn(checkout, [...synced, 'write-tree'], options)).stdout.trim()
  })
  const message = `Save ${branch ?? 'HEAD'} before ${before}`
  const commit = await commitTree(repository, tree, head ? [head] : [], message)
  // The ref keeps the latest, and its reflog the earlier ones.
  await gitIn(checkout, [...synced, 'update-ref', '--create-reflog', '-m', message, 'refs/pleach/aborted', commit])
  return `To get a file back as you left it: git restore --source=${commit.slice(0, 12)} -- FILE`
}
