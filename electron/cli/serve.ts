import { enableCompileCache } from 'node:module'
import { PleachError } from '../../shared/errors.ts'
import { findHost, handOver } from '../client/local-host.ts'
import type { Host, HostOptions } from '../host/start.ts'
import { openHome } from '../system/home.ts'
import type { Invocation } from './invocation.ts'

/** Makes this process the host, until it is stopped or, with `idleSeconds`, has nothing to do. */
export async function serve(cli: Invocation, options: Omit<HostOptions, 'env'>): Promise<never> {
  const host = await takeOwnership({ ...options, env: process.env })
  const { log } = host.context
  // The command that starts a background host may well need no agent.
  if (options.idleSeconds === undefined) host.warm()
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void host.stop())
  // In the background there is no terminal to print to, and one lost promise should not end every agent's turn.
  process.on('uncaughtExceptionMonitor', (error) => log.error('Crashed', error))
  process.on('unhandledRejection', (error) => log.error('Unhandled failure', error))

  cli.answer({ url: host.url, token: host.token }, `Listening on ${host.url}\nToken: ${host.token}`)
  await host.stopped
  // Work that outlasted the shutdown must not go on without the lock.
  process.exit(0)
}

async function takeOwnership(options: HostOptions): Promise<Host> {
  enableCompileCache()
  const { startHost } = await import('../host/start.ts')
  const host = await startHost(options)
  if (host) return host

  const home = openHome(options.env)
  // One background host has no reason to replace another.
  const running = options.idleSeconds === undefined ? await findHost(home) : null
  const successor = running && (await handOver(running)) ? await startHost(options) : null
  if (successor) return successor
  throw new PleachError(
    'BusyError',
    `Another host owns ${home.root}. Commands use it as it is; \`pleach stop\` ends it.`,
  )
}
