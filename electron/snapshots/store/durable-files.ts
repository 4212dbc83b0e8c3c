import { closeSync, fsync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { outerProgram } from '../../git/project-folders.ts'
import { spawner } from '../../git/spawner/client.ts'
import { waitingOutHolds } from '../../system/held-files.ts'
import { newId } from '../../system/ids.ts'

// This runs several times around every tool call. Only syncing waits for the disk; handing the other calls to the
// thread pool would cost more than making them.

const sync = promisify(fsync)

export async function syncFolder(path: string | Buffer): Promise<void> {
  // Windows cannot open a folder, and journals names by itself.
  if (process.platform === 'win32') return
  const folder = openSync(path, 'r')
  await sync(folder).finally(() => closeSync(folder))
}

/** Only Linux can sync a whole file system and wait for it, which also writes out what other programs have pending. */
export function isWorthSyncingWhole(files: number): boolean {
  return process.platform === 'linux' && files > 1000
}

export async function syncDisk(folder: string): Promise<void> {
  const program = outerProgram('sync', process.env, folder) ?? '/bin/sync'
  const { exitCode, failure, stderr } = await spawner().run({ program, args: ['-f', folder], cwd: '/', env: {} })
  if (exitCode !== 0) throw new Error(`${program} failed: ${stderr.trim() || failure}`)
}

export async function writeNewFile(
  path: string | Buffer,
  data: string | Uint8Array,
  { synced, mode }: { synced: boolean; mode?: number },
): Promise<void> {
  const file = openSync(path, 'wx', mode)
  try {
    writeFileSync(file, data)
    if (synced) await sync(file)
  } finally {
    closeSync(file)
  }
}

/** After a power loss the file is whole or as it was. */
export async function writeDurably(store: string, path: string, data: string | Uint8Array): Promise<void> {
  const draft = join(store, 'drafts', newId())
  const folder = resolve(dirname(path))
  const created = mkdirSync(folder, { recursive: true })
  try {
    await writeNewFile(draft, data, { synced: true })
    await waitingOutHolds(async () => renameSync(draft, path))
  } catch (error) {
    rmSync(draft, { force: true })
    throw error
  }
  const changed = [folder]
  const existing = created ? dirname(created) : folder
  for (let at = folder; at.length > existing.length; at = dirname(at)) changed.push(dirname(at))
  await Promise.all(changed.map(syncFolder))
}
