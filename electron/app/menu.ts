import { app, Menu, shell, type MenuItemConstructorOptions } from 'electron'
import { windowCommands, type WindowCommand } from '../../shared/desktop.ts'
import type { Home } from '../system/home.ts'
import { showFailure } from './failure.ts'
import { installCommand } from './install-command.ts'
import { tellWindow } from './window.ts'

const isMac = process.platform === 'darwin'
const separator = { type: 'separator' } as const

function commands(...names: WindowCommand[]): MenuItemConstructorOptions[] {
  return names.map((command) => ({
    id: command,
    label: windowCommands[command].title,
    accelerator: windowCommands[command].accelerator ?? undefined,
    click: () => tellWindow({ type: 'command', command }),
  }))
}

function folderItem(id: string, label: string, folder: string): MenuItemConstructorOptions {
  async function click(): Promise<void> {
    const failure = await shell.openPath(folder)
    if (failure) await showFailure(`Cannot open ${folder}`, failure)
  }
  return { id, label, click }
}

const macAppMenu: MenuItemConstructorOptions = {
  role: 'appMenu',
  submenu: [
    { role: 'about' },
    separator,
    ...commands('settings'),
    separator,
    { role: 'services' },
    separator,
    { role: 'hide' },
    { role: 'hideOthers' },
    { role: 'unhide' },
    separator,
    { role: 'quit' },
  ],
}

export function installMenu(home: Home): void {
  const template: MenuItemConstructorOptions[] = [
    ...(isMac ? [macAppMenu] : []),
    {
      label: '&File',
      submenu: [
        ...commands(
          'new-session',
          'new-worktree-session',
          'new-scratch-session',
          'continue-conversation',
          'open-folder',
          'connect',
        ),
        separator,
        ...commands('export-markdown', 'export-json'),
        separator,
        ...(isMac ? [] : commands('settings')),
        { role: isMac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        ...commands('palette', 'search', 'find-in-graph', 'inbox'),
        separator,
        ...commands('show-chat', 'show-graph', 'show-both'),
        separator,
        ...commands('toggle-sidebar', 'toggle-details', 'toggle-terminal', 'toggle-preview'),
        separator,
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { role: 'togglefullscreen' },
      ],
    },
    {
      label: '&Session',
      submenu: [
        ...commands('focus-composer', 'spawn', 'merge', 'review', 'blame', 'ship'),
        separator,
        ...commands('undo', 'redo'),
      ],
    },
    ...(isMac ? [{ role: 'windowMenu' } as const] : []),
    {
      role: 'help',
      submenu: [
        ...commands('shortcuts'),
        { id: 'install-command', label: 'Install the pleach Command…', visible: app.isPackaged, click: installCommand },
        separator,
        folderItem('open-logs', 'Open Logs', home.logs),
        folderItem('open-data', 'Open Data Folder', home.root),
        { role: 'forceReload', label: 'Reload Window' },
        { role: 'toggleDevTools' },
        ...(isMac ? [] : [separator, { role: 'about' } as const]),
      ],
    },
  ]
  Menu.setApplicationMenu(Menu.buildFromTemplate(template))
}
