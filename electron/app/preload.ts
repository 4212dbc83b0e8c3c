import { contextBridge, ipcRenderer } from 'electron'
import { connectMessage, type Desktop, type DesktopMessage } from '../../shared/desktop.ts'
import { messageChannel, type DesktopCalls } from './channels.ts'

const listeners = new Set<(message: DesktopMessage) => void>()
/** What arrived while the page was still starting. */
const unheard: DesktopMessage[] = []

ipcRenderer.on(messageChannel, (_event, message: DesktopMessage) => {
  if (listeners.size === 0) unheard.push(message)
  for (const listener of listeners) listener(message)
})

window.addEventListener('message', ({ source, data, ports }) => {
  if (source === window && data?.type === connectMessage)
    ipcRenderer.postMessage(connectMessage, data.machineId, [...ports])
})

async function invoke<Name extends keyof DesktopCalls>(
  name: Name,
  ...args: Parameters<DesktopCalls[Name]>
): Promise<Awaited<ReturnType<DesktopCalls[Name]>>> {
  const answer = await ipcRenderer.invoke(name, ...args)
  if ('failure' in answer) throw new Error(answer.failure)
  return answer.value
}

const desktop: Desktop = {
  platform: process.platform,
  takeStartDirectory: () => invoke('takeStartDirectory'),
  pickFolder: () => invoke('pickFolder'),
  saveFile: (fileName, text) => invoke('saveFile', fileName, text),
  reveal: (path) => invoke('reveal', path),
  openInEditor: (path) => invoke('openInEditor', path),
  openLink: (url, machineId) => invoke('openLink', url, machineId),
  machines: () => invoke('machines'),
  connect: (route, install) => invoke('connect', route, install),
  disconnect: (machineId) => invoke('disconnect', machineId),
  onMessage(listener) {
    listeners.add(listener)
    for (const message of unheard.splice(0)) listener(message)
    return () => void listeners.delete(listener)
  },
}

contextBridge.exposeInMainWorld('desktop', desktop)
