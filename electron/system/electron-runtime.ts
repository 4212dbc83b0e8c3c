import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { PleachError } from '../../shared/errors.ts'

const executableInDist =
  new Map([
    ['darwin', 'Electron.app/Contents/MacOS/Electron'],
    ['win32', 'electron.exe'],
  ]).get(process.platform) ?? 'electron'

/** Chromium refuses to start its sandbox as root. */
export const sandboxFlags: readonly string[] = process.getuid?.() === 0 ? ['--no-sandbox'] : []

/** Where Electron's executable is, or will be once it is downloaded. */
export function electronPath(): string {
  return join(process.env.ELECTRON_OVERRIDE_DIST_PATH || join(electronPackage(), 'dist'), executableInDist)
}

/** Electron's executable, which is downloaded on first use. */
export function findElectron(): string {
  if (!process.env.ELECTRON_OVERRIDE_DIST_PATH && !existsSync(electronPath())) download()
  return electronPath()
}

function electronPackage(): string {
  return dirname(createRequire(import.meta.url).resolve('electron/package.json'))
}

function download(): void {
  console.error(`Downloading Electron into ${electronPackage()}`)
  const { status, stderr } = spawnSync(process.execPath, [join(electronPackage(), 'install.js')], { encoding: 'utf8' })
  if (status === 0) return
  throw new PleachError(
    'HostError',
    `Cannot install Electron: its download failed (${stderr.trim().split('\n')[0] || 'it was interrupted'}). ` +
      'Set ELECTRON_MIRROR to a mirror that you can reach, or ELECTRON_OVERRIDE_DIST_PATH to the folder of Electron 41 or later.',
  )
}
