import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { newId } from '../system/ids.ts'

/** Runs `job` with the path of an index of its own in git's `folder`. The real one stays as it is, and may be locked. */
export function withSpareIndex<Result>(folder: string, job: (index: string) => Promise<Result>): Promise<Result> {
  const index = join(folder, `pleach-index-${newId()}`)
  return job(index).finally(() => rm(index, { force: true }))
}
