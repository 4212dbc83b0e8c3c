import { union } from 'es-toolkit'
import { toast } from 'sonner'
import { messageOf } from '../../shared/errors.ts'
import { folderFrom, nameOf, type ConnectRequest, type Machine, type Route } from '../../shared/machines.ts'
import { openDialog } from '../dialogs/current.ts'
import { useProjects } from '../state/projects.ts'
import { apiOf } from '../host/api.ts'
import { machineOf } from '../host/origins.ts'
import { confirm } from '../ui/confirm.tsx'
import { openDirectory, pickFolderOn } from './projects.ts'

export function routeOf({ kind, target, sendEnv, from }: Route): Route {
  return { kind, target, sendEnv, from }
}

/** Connects, and goes on to the folder, to the picker, or to the offer to install. */
export async function connectAndOpen(request: ConnectRequest, install = false): Promise<void> {
  const { route, directory } = request
  const connected = await window.desktop.connect(route, install)
  if ('offer' in connected) return openDialog({ type: 'connect', request, offer: connected.offer })
  const { machineId, start } = connected
  if (!directory) return pickFolderOn(machineId)
  const found = await apiOf(machineId).host.folders({ directory: folderFrom(start, directory) })
  await openDirectory(found.directory, machineId)
}

/** For `pleach --ssh`. The dialog appears only if the user is needed. */
export async function obeyConnect({ route, directory }: ConnectRequest): Promise<void> {
  const known = (await window.desktop.machines()).find((it) => it.kind === route.kind && it.target === route.target)
  // To open a folder is not to take back the variables that the user chose to send.
  const request = { route: { ...route, sendEnv: union(known?.sendEnv ?? [], route.sendEnv) }, directory }
  const waiting = toast.loading(`Connecting to ${nameOf(request.route)}…`)
  try {
    await connectAndOpen(request)
  } catch (error) {
    openDialog({ type: 'connect', request, problem: messageOf(error) })
  } finally {
    toast.dismiss(waiting)
  }
}

export async function reconnect(machine: Machine): Promise<void> {
  const route = routeOf(machine)
  const connected = await window.desktop.connect(route, false)
  if ('offer' in connected) openDialog({ type: 'connect', request: { route, directory: null }, offer: connected.offer })
}

export async function disconnect(machine: Machine): Promise<void> {
  const isBusy = useProjects.getState().sessions.some((it) => machineOf(it.id) === machine.id && it.activity !== 'idle')
  const question = {
    title: `Disconnect from ${nameOf(machine)}?`,
    text: 'Its agents go on working, and nothing there is deleted. You hear nothing of them until you connect again.',
    action: 'Disconnect',
  }
  if (!isBusy || (await confirm(question))) await window.desktop.disconnect(machine.id)
}
