import { setTimeout as sleep } from 'node:timers/promises'
import { app, nativeTheme } from 'electron'
import type { Api } from '../../shared/contract/index.ts'
import { hasCode } from '../../shared/errors.ts'
import { thisMachine } from '../../shared/machines.ts'
import type { WindowHost } from '../client/window-host.ts'
import { startLoginShell } from '../system/environment.ts'
import type { Home } from '../system/home.ts'
import { showFailure } from './failure.ts'
import { startMachines } from './machines.ts'
import { Notifications } from './notifications.ts'

const reconnectMs = 1000

/** Loads the host late, so that the page starts in its own process meanwhile. Ends the app if there can be no host. */
export async function attachHost(home: Home, pageServed: Promise<unknown>): Promise<WindowHost> {
  try {
    startLoginShell()
    const [{ hostForWindow }, { startHost }] = await Promise.all([
      import('../client/window-host.ts'),
      import('../host/start.ts'),
    ])
    await pageServed
    return await hostForWindow(home, () => startHost({ env: process.env, loginShell: true }))
  } catch (error) {
    await showFailure('Pleach cannot start', error)
    app.exit(1)
    throw error
  }
}

/** Keeps the theme, the notifications and the badge in step with the hosts, and with any that take their place. */
export function followHosts(home: Home, local: Api): void {
  void followHost(thisMachine, local, new AbortController().signal)
  startMachines(home, local, (machineId, api, removed) => void followHost(machineId, api, removed))
}

async function followHost(machineId: string, api: Api, signal: AbortSignal): Promise<void> {
  const notifications = new Notifications()
  while (!signal.aborted) {
    await followEvents(api, notifications, machineId === thisMachine).catch((error: unknown) => {
      if (!hasCode(error, 'HostLeavingError')) console.error(error)
    })
    if (!signal.aborted) await sleep(reconnectMs)
  }
  notifications.remember([])
}

async function followEvents(api: Api, notifications: Notifications, setsTheme: boolean): Promise<void> {
  for await (const event of await api.host.events({ types: ['settings.changed', 'inbox.changed'] })) {
    if (setsTheme && (event.type === 'connected' || event.type === 'settings.changed')) {
      nativeTheme.themeSource = (await api.settings.get()).settings.theme
    }
    if (event.type === 'connected') notifications.remember(await api.inbox.list())
    if (event.type === 'inbox.changed') notifications.announce(event.properties.items)
  }
}
