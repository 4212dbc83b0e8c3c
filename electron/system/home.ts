import { accessSync, chmodSync, constants, mkdirSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import envPaths from 'env-paths'
import { messageOf, PleachError } from '../../shared/errors.ts'

/** Where each kind of data lives under `PLEACH_HOME`. */
export interface Home {
  readonly root: string
  readonly database: string
  readonly settings: string
  readonly logs: string
  readonly trash: string
  /** Tool output that was too long for the model. */
  readonly outputs: string
  readonly sandboxHomes: string
  /** What the calls that a crash cut short had written. */
  readonly lastCalls: string
  store(projectId: string): string
  worktrees(projectId: string): string
  /** What stands in for the user's home in a project's sandboxes, with its caches. */
  sandboxHome(projectId: string): string
}

function writingIn(folder: string, write: () => void): void {
  try {
    write()
  } catch (cause) {
    const message = `Cannot keep Pleach's data in ${folder} (${messageOf(cause)}). Make it a writable folder, or set PLEACH_HOME to one.`
    throw new PleachError('HostError', message, { cause })
  }
}

export function assertWritable(folder: string): void {
  writingIn(folder, () => accessSync(folder, constants.W_OK))
}

/** Creates the data folder if need be, for its owner alone: backups hold files such as `.env`. */
export function openHome(env: NodeJS.ProcessEnv): Home {
  const named = resolve(env.PLEACH_HOME || envPaths('pleach', { suffix: '' }).data)
  writingIn(named, () => {
    mkdirSync(named, { recursive: true, mode: 0o700 })
    chmodSync(named, 0o700)
  })
  const root = realpathSync.native(named)
  return {
    root,
    database: join(root, 'pleach.db'),
    settings: join(root, 'settings.json'),
    logs: join(root, 'logs'),
    trash: join(root, 'trash'),
    outputs: join(root, 'outputs'),
    sandboxHomes: join(root, 'sandbox-homes'),
    lastCalls: join(root, 'last-calls.json'),
    store: (projectId) => join(root, 'stores', projectId),
    worktrees: (projectId) => join(root, 'worktrees', projectId),
    sandboxHome: (projectId) => join(root, 'sandbox-homes', projectId),
  }
}
