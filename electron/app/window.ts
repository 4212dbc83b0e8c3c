import { join } from 'node:path'
import { app, BrowserWindow, dialog, nativeTheme } from 'electron'
// Decoding the installers' large icon would hold up the window.
import icon from '../../build/window-icon.png?asset'
import type { DesktopMessage } from '../../shared/desktop.ts'
import { messageChannel } from './channels.ts'
import { showContextMenu } from './context-menu.ts'
import { pageUrl } from './page.ts'
import { allowPreviews } from './previews.ts'
import { lastPlacement, savePlacement } from './window-bounds.ts'

/** A page that dies again this soon after its reload would only go on dying. */
const repeatedCrashMs = 10_000

/** Brings the one window forward, and makes it if there is none. */
export function showWindow(): BrowserWindow {
  const [window] = BrowserWindow.getAllWindows()
  if (!window) return createWindow()
  if (window.isMinimized()) window.restore()
  window.show()
  return window
}

export function tellWindow(message: DesktopMessage): void {
  const { webContents } = showWindow()
  if (webContents.isLoading()) webContents.once('did-stop-loading', () => webContents.send(messageChannel, message))
  else webContents.send(messageChannel, message)
}

function createWindow(): BrowserWindow {
  const { bounds, maximized } = lastPlacement()
  const window = new BrowserWindow({
    ...bounds,
    minWidth: 720,
    minHeight: 480,
    title: app.name,
    ...(process.platform === 'linux' && { icon }),
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#16181a' : '#ffffff',
    webPreferences: {
      preload: join(import.meta.dirname, '..', 'preload', 'preload.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      webviewTag: true,
      spellcheck: process.platform === 'darwin',
    },
  })
  if (maximized) window.maximize()
  window.on('close', () => savePlacement(window))
  window.webContents.on('context-menu', (_event, target) => showContextMenu(window, target))
  allowPreviews(window)
  reloadAfterCrashes(window)
  // A reload or a quit during the load rejects too, so this is no reason for a dialog.
  window.loadURL(pageUrl).catch(console.error)
  return window
}

/** The host holds all state, so a fresh page loses nothing and the agents never notice. */
function reloadAfterCrashes(window: BrowserWindow): void {
  let lastCrash = -Infinity
  window.webContents.on('render-process-gone', async (_event, { reason }) => {
    if (reason === 'clean-exit') return
    console.error(`The page's process ended: ${reason}`)
    if (performance.now() - lastCrash < repeatedCrashMs) {
      const { response } = await dialog.showMessageBox(window, {
        type: 'error',
        message: 'The window keeps crashing',
        detail: `Its process ended with "${reason}". Your sessions are saved, and agents are still running.`,
        buttons: ['Reload', 'Quit'],
        cancelId: 0,
      })
      if (response === 1) app.quit()
    }
    lastCrash = performance.now()
    // Navigating from inside this event crashes Electron itself.
    setImmediate(() => window.isDestroyed() || window.reload())
  })
}
