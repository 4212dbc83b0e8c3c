import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { PleachError } from '../../shared/errors.ts'
import { findElectron, sandboxFlags } from '../system/electron-runtime.ts'
import { openHome } from '../system/home.ts'

/** A missing library or a refused sandbox ends Electron well within this time. */
const earlyFailureMs = 1500

/** Opens the window, or brings the open one forward, and leaves it running. */
export async function openWindow(args: readonly string[]): Promise<void> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new PleachError(
      'HostError',
      'Cannot open the window: there is no display. Every other command works without one; see `pleach --help`.',
    )
  }

  // The packaged command line runs on the app's own executable, which knows its script.
  const executable = process.versions.electron ? process.execPath : findElectron()
  const script = process.versions.electron ? [] : [join(import.meta.dirname, 'app.js')]

  const { logs } = openHome(process.env)
  mkdirSync(logs, { recursive: true })
  const logPath = join(logs, 'window-start.log')
  const log = openSync(logPath, 'w', 0o600)
  const child = spawn(executable, [...script, ...sandboxFlags, ...args], {
    detached: true,
    stdio: ['ignore', 'ignore', log],
  })
  closeSync(log)

  const [status] = await Promise.race([once(child, 'exit'), sleep(earlyFailureMs, [0], { ref: false })])
  child.unref()
  if (status !== 0) {
    throw new PleachError(
      'HostError',
      `Cannot open the window: Electron ended at once.\n${readFileSync(logPath, 'utf8')}`,
    )
  }
}
