import { BrowserWindow, powerMonitor } from 'electron'
import type { Api } from '../../shared/contract/index.ts'
import type { DesktopMessage } from '../../shared/desktop.ts'
import { isLoopback, thisMachine } from '../../shared/machines.ts'
import type { Machines } from '../client/remote/machines.ts'
import { definedVariables, withLoginShell, type Variables } from '../system/environment.ts'
import type { Home } from '../system/home.ts'
import { messageChannel } from './channels.ts'

const started = Promise.withResolvers<Machines>()

/** The other machines. They wait for this one's host, so that they cost the start nothing. */
export const machines: Promise<Machines> = started.promise

export function startMachines(
  home: Home,
  local: Api,
  follow: (id: string, api: Api, removed: AbortSignal) => void,
): void {
  let login: Promise<Variables> | undefined
  // An app opened from a launcher lacks the PATH that has `kubectl`, and the socket of the user's ssh agent.
  const environment = (): Promise<Variables> => (login ??= withLoginShell(definedVariables(process.env)))
  powerMonitor.on('resume', async () => (await machines).renewLinks())
  started.resolve(
    import('../client/remote/machines.ts').then(
      ({ Machines }) =>
        new Machines({
          home,
          local,
          environment,
          follow,
          onChange: (all) => tellQuietly({ type: 'machines', machines: all }),
        }),
    ),
  )
}

/** A page that misses it asks for the list as it starts. */
function tellQuietly(message: DesktopMessage): void {
  for (const window of BrowserWindow.getAllWindows()) window.webContents.send(messageChannel, message)
}

/** Another machine's `localhost` is not this one's, so its port is forwarded. */
export async function addressFromHere(url: string, machineId: string): Promise<string> {
  const address = URL.parse(url)
  if (machineId === thisMachine || !address || !isLoopback(address.hostname) || !/^https?:$/.test(address.protocol))
    return url
  const port = Number(address.port) || (address.protocol === 'https:' ? 443 : 80)
  if (!address.hostname.endsWith('localhost')) address.hostname = '127.0.0.1'
  address.port = String(await (await machines).gatewayTo(machineId).forward(port))
  return address.href
}
