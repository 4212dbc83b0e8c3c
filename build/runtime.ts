import { spawnSync } from 'node:child_process'
import { existsSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { electronPath, findElectron, sandboxFlags } from '../electron/system/electron-runtime.ts'
import { messageOf } from '../shared/errors.ts'

const fallback = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'electron-runtime', '41.1.0', 'electron')

/** Electron's own executable or, on a network that does not reach its download, the one from electron-fallback.sh. */
export function electronOrFallback(): string {
  // Pleach 0.1.0 made this link. With the library that it names, no frame is painted; without, Chromium draws in software.
  rmSync(join(dirname(fallback), 'libGLESv2.so'), { force: true })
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

/** The switches that a runtime needs here. The fallback cannot use a GPU, and starts faster when it does not try. */
export function flagsFor(electron: string): string[] {
  return [...sandboxFlags, ...(electron === fallback ? ['--disable-gpu'] : [])]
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
