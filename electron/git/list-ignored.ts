import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { newId } from '../system/ids.ts'
import { Locks } from '../system/locks.ts'
import { git } from './run.ts'

const walks = new Locks()
/** By folder. Worktrees that are made together share a walk that has not begun. */
const waiting = new Map<string, Promise<string[]>>()

/** Ignored files, and ignored folders with a closing slash. A folder without git is read through `standIn`. */
export function listIgnored(folder: string, standIn: string): Promise<readonly string[]> {
  const walk = waiting.get(folder) ?? walks.run(folder, () => (waiting.delete(folder), walkFor(folder, standIn)))
  waiting.set(folder, walk)
  return walk
}

async function walkFor(folder: string, standIn: string): Promise<string[]> {
  const env = existsSync(join(folder, '.git'))
    ? {}
    : { GIT_DIR: standIn, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(standIn, `no-index-${newId()}`) }
  const flags = ['--others', '--ignored', '--exclude-standard', '--directory', '-z']
  return (await git(folder, ['ls-files', ...flags], { env })).stdout.split('\0').filter(Boolean)
}
