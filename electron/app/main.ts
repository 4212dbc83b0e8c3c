import { enableCompileCache } from 'node:module'
import { join } from 'node:path'
import { app, dialog, Menu } from 'electron'
import { messageOf } from '../../shared/errors.ts'
import type { ConnectRequest } from '../../shared/machines.ts'
import { openHome, type Home } from '../system/home.ts'
import { visitSwitch } from '../system/page-visit.ts'
import { version } from '../system/version.ts'
import { answerPage } from './desktop-calls.ts'
import { guardPages } from './guard.ts'
import { attachHost, followHosts } from './host.ts'
import { installMenu } from './menu.ts'
import { registerPageScheme, servePage } from './page.ts'
import { quitGracefully } from './quit.ts'
import { connectFromArguments, directoryFromArguments } from './start-directory.ts'
import { visit } from './visit.ts'
import { showWindow, tellWindow } from './window.ts'

interface Start {
  readonly directory: string | null
  readonly request?: ConnectRequest | null
}

async function open({ directory, request }: Start): Promise<void> {
  await app.whenReady()
  if (request) tellWindow({ type: 'connect', request })
  else if (directory) tellWindow({ type: 'open-directory', directory })
  else showWindow()
}

async function run(home: Home, directory: string | null): Promise<void> {
  await app.whenReady()
  const served = servePage()
  installMenu(home)
  const host = attachHost(home, served)
  answerPage(host, directory)
  const quitNow = quitGracefully(host)
  showWindow()
  app.on('activate', showWindow)

  const { api, stopped } = await host
  followHosts(home, api)
  await stopped
  await quitNow()
}

function start(): void {
  const home = openHome(process.env)
  const directory = directoryFromArguments()
  const request = connectFromArguments()
  app.setName('Pleach')
  // The single-instance lock lives in this folder too, so each home has a window of its own.
  app.setPath('userData', join(home.root, 'window'))
  if (!app.requestSingleInstanceLock({ directory, request } satisfies Start)) return app.exit(0)

  enableCompileCache(join(app.getPath('userData'), 'compiled'))
  if (process.platform === 'win32') app.setAppUserModelId('app.pleach.desktop')
  app.setAboutPanelOptions({ applicationName: app.name, applicationVersion: version })
  // Spares Electron building its default menu.
  Menu.setApplicationMenu(null)
  registerPageScheme()
  guardPages()
  app.on('second-instance', (_event, _argv, _cwd, data) => open(data as Start))
  app.on('open-file', (event, path) => {
    event.preventDefault()
    void open({ directory: path })
  })
  // Not awaited: Electron becomes ready only once this module has finished.
  void run(home, directory)
  if (request) void open({ directory, request })
}

const visitFolder = app.commandLine.getSwitchValue(visitSwitch)
try {
  if (visitFolder) visit(visitFolder)
  else start()
} catch (error) {
  if (visitFolder) console.error(messageOf(error))
  else dialog.showErrorBox('Pleach cannot start', messageOf(error))
  app.exit(1)
}
