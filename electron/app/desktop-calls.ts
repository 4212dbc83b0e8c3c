import { writeFile } from 'node:fs/promises'
import { basename, isAbsolute, join } from 'node:path'
import { app, dialog, ipcMain, shell } from 'electron'
import { connectMessage } from '../../shared/desktop.ts'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { thisMachine } from '../../shared/machines.ts'
import type { DesktopCalls } from './channels.ts'
import { openLink } from './guard.ts'
import type { WindowHost } from '../client/window-host.ts'
import { addressFromHere, machines } from './machines.ts'
import { isPage } from './page.ts'
import { showWindow } from './window.ts'

function absolute(path: string): string {
  if (isAbsolute(path)) return path
  throw new PleachError('InvalidInputError', `Cannot open ${path}: the path must be absolute.`)
}

function desktopCalls(host: Promise<WindowHost>, startDirectory: string | null): DesktopCalls {
  const untaken = [startDirectory]
  return {
    takeStartDirectory: async () => untaken.pop() ?? null,
    async pickFolder() {
      const { filePaths } = await dialog.showOpenDialog(showWindow(), {
        properties: ['openDirectory', 'createDirectory'],
      })
      return filePaths[0] ?? null
    },
    async saveFile(fileName, text) {
      const defaultPath = join(app.getPath('documents'), basename(fileName))
      const { canceled, filePath } = await dialog.showSaveDialog(showWindow(), { defaultPath })
      if (!canceled) await writeFile(filePath, text)
      return !canceled
    },
    reveal: async (path) => shell.showItemInFolder(absolute(path)),
    async openInEditor(path) {
      const { openInEditor } = await import('./editor.ts')
      const { settings } = await (await host).api.settings.get()
      await openInEditor(settings.editor, absolute(path))
    },
    openLink: async (url, machineId = thisMachine) => openLink(await addressFromHere(url, machineId)),
    machines: async () => (await machines).list(),
    connect: async (route, install) => (await machines).connect(route, install),
    disconnect: async (machineId) => (await machines).disconnect(machineId),
  }
}

/** Answers the page at once; what needs the host waits for it. */
export function answerPage(host: Promise<WindowHost>, startDirectory: string | null): void {
  ipcMain.on(connectMessage, async ({ senderFrame, ports: [port] }, machineId: string) => {
    if (!port || !isPage(senderFrame)) return
    if (machineId === thisMachine) (await host).acceptPort(port)
    else (await machines).acceptPort(machineId, port)
  })

  for (const [name, call] of Object.entries(desktopCalls(host, startDirectory))) {
    ipcMain.handle(name, async ({ senderFrame }, ...args: unknown[]) => {
      if (!isPage(senderFrame)) return { failure: "Only Pleach's own page can use the desktop." }
      // A thrown error would reach the user wrapped in Electron's own words.
      return call(...(args as [never, never])).then(
        (value) => ({ value }),
        (error) => ({ failure: messageOf(error) }),
      )
    })
  }
}
