import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { app, BrowserWindow, dialog } from 'electron'
import { showFailure } from './failure.ts'
import type { WindowHost } from '../client/window-host.ts'
import { machines } from './machines.ts'
import { showWindow } from './window.ts'

const unloadMs = 3000

const lookMs = 1000

type Choice = 'stay' | 'leave' | 'quit'

const choices: Record<string, Choice> = { 'Keep Working': 'stay', 'Leave Running': 'leave', 'Stop and Quit': 'quit' }

/** Another process's host keeps running after the window, so only an owner has anything to ask. */
async function userChoice({ api, owned }: WindowHost): Promise<Choice> {
  if (!owned) return 'quit'
  const { runningTurns } = await api.host.status()
  if (runningTurns === 0) return 'quit'
  const { response } = await dialog.showMessageBox(showWindow(), {
    type: 'warning',
    message: runningTurns === 1 ? 'An agent is still working' : `${runningTurns} agents are still working`,
    detail:
      'Leave Running closes the window, and Pleach quits when the work is done. Open it again to see how far it is.\n\nIf you stop the work, what has changed so far is kept, and can be reverted.',
    buttons: Object.keys(choices),
    defaultId: 1,
    cancelId: 0,
  })
  return Object.values(choices)[response] ?? 'stay'
}

/** Waits until the host has no work left, for as long as `goesOn`. */
async function workEnds({ api }: WindowHost, goesOn: () => boolean): Promise<void> {
  // Twice in a row, since one piece of work may be about to start the next.
  for (let quiet = 0; quiet < 2 && goesOn(); await sleep(lookMs))
    quiet = (await api.host.status()).working ? 0 : quiet + 1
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
  let stage: 'open' | 'asking' | 'away' | 'closing' | 'closed' = 'open'

  async function quitNow(): Promise<void> {
    if (stage === 'closing' || stage === 'closed') return
    stage = 'closing'
    try {
      await closeWindow()
      await Promise.all([host.then((own) => own.close()), machines.then((all) => all.close())])
    } catch (error) {
      await showFailure('Pleach did not close cleanly, and will recover at its next start', error)
    }
    stage = 'closed'
    app.quit()
  }

  /** The agents are this process's children, so it stays for them. A second start gives it a window again. */
  async function leaveRunning(): Promise<void> {
    stage = 'away'
    await closeWindow()
    await workEnds(await host, () => stage === 'away')
    if (stage === 'away') await quitNow()
  }

  async function askFirst(event: Electron.Event): Promise<void> {
    if (stage !== 'closed') event.preventDefault()
    if (stage !== 'open' && stage !== 'away') return
    stage = 'asking'
    const choice = await host.then(userChoice).catch((error: unknown): Choice => {
      // A host that cannot answer must not hold the app open.
      console.error(error)
      return 'quit'
    })
    if (choice === 'quit') await quitNow()
    else if (stage === 'asking' && choice === 'leave') await leaveRunning()
    else if (stage === 'asking') stage = 'open'
  }

  app.on('before-quit', askFirst)
  // Electron would quit here by itself, before the host has closed.
  app.on('window-all-closed', () => {})
  app.on('browser-window-created', (_event, window) => {
    if (stage === 'away') stage = 'open'
    // On macOS the app, and its agents, outlive the window.
    if (process.platform === 'darwin') return
    window.on('close', (event) => stage === 'closing' || stage === 'away' || askFirst(event))
  })
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, quitNow)
  return quitNow
}
