import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { electronPath, findElectron } from '../electron/cli/electron-runtime.ts'
import { messageOf } from '../shared/errors.ts'

const fallback = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'electron-runtime', '41.1.0', 'electron')

/** Electron's own executable or, on a network that does not reach its download, the one from electron-fallback.sh. */
export function electronOrFallback(): string {
  if (process.env.ELECTRON_OVERRIDE_DIST_PATH || existsSync(electronPath())) return electronPath()
  if (existsSync(fallback)) return fallback
  try {
    return findElectron()
  } catch (error) {
    if (process.platform !== 'linux' || process.arch !== 'x64') throw error
    console.error("Electron's own download failed, so the fallback runtime is tried.")
    const script = join(import.meta.dirname, 'electron-fallback.sh')
    if (spawnSync('bash', [script, dirname(fallback)], { stdio: 'inherit' }).status !== 0) throw error
    return fallback
  }
}

/** Electron's executable, ready to run beside the Linux `programs`. Ends the script with a message if it cannot be. */
export function readyElectron(programs: readonly string[] = []): string {
  try {
    const electron = electronOrFallback()
    if (process.platform !== 'linux') return electron
    const script = join(import.meta.dirname, 'linux-libraries.sh')
    if (spawnSync('bash', [script, electron, ...programs], { stdio: 'inherit' }).status === 0) return electron
  } catch (error) {
    console.error(messageOf(error))
  }
  return process.exit(1)
}

/** The folder of that runtime, as `ELECTRON_OVERRIDE_DIST_PATH` and electron-builder want it. */
export function electronFolder(programs: readonly string[] = []): string {
  return resolve(dirname(readyElectron(programs)), process.platform === 'darwin' ? '../../..' : '.')
}
