import { existsSync } from 'node:fs'
import { copyFile, readFile, rm } from 'node:fs/promises'
import { pleachIdentity, synced } from '../git/refs.ts'
import { readStatus, type Uncommitted } from '../git/status.ts'
import { newId } from '../system/ids.ts'
import { gitIn, gitPath, type Checkout } from './checkout.ts'

export function listUncommitted({ directory, env }: Checkout): Promise<Uncommitted[]> {
  return readStatus(directory, { env })
}

export async function isMerging(checkout: Checkout): Promise<boolean> {
  return (await gitIn(checkout, ['rev-parse', '-q', '--verify', 'MERGE_HEAD'], { expect: [0, 1] })).exitCode === 0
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
  const index = await gitPath(checkout, 'index')
  const copy = `${index}-pleach-${newId()}`
  const options = { env: { ...checkout.env, ...pleachIdentity, GIT_INDEX_FILE: copy } }
  const run = async (...args: string[]): Promise<string> =>
    (await gitIn(checkout, [...synced, ...args], options)).stdout.trim()
  await copyFile(index, copy)
  try {
    await run('add', '--update')
    const message = `Save ${checkout.branch ?? 'HEAD'} before ${before}`
    const commit = await run('commit-tree', '--no-gpg-sign', '-m', message, '-p', 'HEAD', await run('write-tree'))
    // The ref keeps the latest, and its reflog the earlier ones.
    await run('update-ref', '--create-reflog', '-m', message, 'refs/pleach/aborted', commit)
    return `To get a file back as you left it: git restore --source=${await run('rev-parse', '--short', commit)} -- FILE`
  } finally {
    await rm(copy, { force: true })
  }
}
