import { once } from 'node:events'
import { app, BrowserWindow, dialog } from 'electron'
import { showFailure } from './failure.ts'
import type { WindowHost } from '../client/window-host.ts'
import { showWindow } from './window.ts'

const unloadMs = 3000

/** Another process's host keeps running after the window, so only an owner has anything to ask. */
async function userAgrees({ api, owned }: WindowHost): Promise<boolean> {
  if (!owned) return true
  const { runningTurns } = await api.host.status()
  if (runningTurns === 0) return true
  const { response } = await dialog.showMessageBox(showWindow(), {
    type: 'warning',
    message: runningTurns === 1 ? 'An agent is still working' : `${runningTurns} agents are still working`,
    detail: 'Quitting stops the work. What has changed so far is kept, and can be reverted.',
    buttons: ['Keep Working', 'Stop and Quit'],
    defaultId: 0,
    cancelId: 0,
  })
  return response === 1
}

/** The page goes before the host, so that it can still save a draft. One that hangs is not waited for. */
async function closeWindow(): Promise<void> {
  const [window] = BrowserWindow.getAllWindows()
  if (!window) return
  const closed = once(window, 'closed')
  const impatience = setTimeout(() => window.destroy(), unloadMs)
  window.close()
  await closed
  clearTimeout(impatience)
}

/**
 * Makes every way of quitting close the host first, and ask if that would stop an agent.
 * Answers with a function that quits without asking. Must run before the first window is made.
 */
export function quitGracefully(host: Promise<WindowHost>): () => Promise<void> {
  let stage: 'open' | 'asking' | 'closing' | 'closed' = 'open'

  async function quitNow(): Promise<void> {
    if (stage === 'closing' || stage === 'closed') return
    stage = 'closing'
    try {
      await closeWindow()
      await (await host).close()
    } catch (error) {
      await showFailure('Pleach did not close cleanly, and will recover at its next start', error)
    }
    stage = 'closed'
    app.quit()
  }

  async function askFirst(event: Electron.Event): Promise<void> {
    if (stage !== 'closed') event.preventDefault()
    if (stage !== 'open') return
    stage = 'asking'
    const agrees = await host.then(userAgrees).catch((error: unknown) => {
      // A host that cannot answer must not hold the app open.
      console.error(error)
      return true
    })
    if (agrees) await quitNow()
    else if (stage === 'asking') stage = 'open'
  }

  app.on('before-quit', askFirst)
  // Electron would quit here by itself, before the host has closed.
  app.on('window-all-closed', () => {})
  // On macOS the app, and its agents, outlive the window.
  if (process.platform !== 'darwin') {
    app.on('browser-window-created', (_event, window) =>
      window.on('close', (event) => stage === 'closing' || askFirst(event)),
    )
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, quitNow)
  return quitNow
}
