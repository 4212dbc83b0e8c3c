import { setTimeout as sleep } from 'node:timers/promises'
import { createRouterClient } from '@orpc/server'
import type { Api } from '../../shared/contract/index.ts'
import { publishAddress, withdrawAddress } from '../client/address.ts'
import type { Db } from '../db/database.ts'
import { scheduleCleanUp } from '../storage/clean-up.ts'
import type { Home } from '../system/home.ts'
import { contractDigest } from '../system/contract-digest.ts'
import { version } from '../system/version.ts'
import { warmUp } from '../turns/warm-up.ts'
import { compose, type HostContext, type HostOptions } from './compose.ts'
import { listen } from './http/server.ts'
import { leaveWhenIdle } from './idle.ts'
import { recover } from './recover.ts'
import { router } from './router.ts'

const drainMs = 10_000
const tickMs = 500

export interface Host {
  readonly context: HostContext
  readonly api: Api
  readonly url: string
  readonly token: string
  /** Gets ready for a turn where the last one was. */
  warm(): void
  /** Ends every agent and frees the home. */
  stop(): Promise<void>
  /** Resolves once the host has stopped, whoever asked, and its last answers are sent. */
  readonly stopped: Promise<void>
}

/** Recovers from the last host's end, then serves the contract until it is asked to leave. */
export async function runHost(home: Home, db: Db, options: HostOptions): Promise<Host> {
  withdrawAddress(home)
  const context = compose(home, db, options)
  const { lifetime, log } = context
  lifetime.onLeave(() => shutDown(context))
  try {
    await recover(context)
    scheduleCleanUp(context, context.background, () => context.turns.count > 0)
    const server = await listen(context)
    const { url, token } = server
    log.hide(token)
    publishAddress(home, { url, token, pid: process.pid, version, contractDigest, hostId: lifetime.hostId })
    log.info(
      `Pleach ${version} on ${process.platform}, Node ${process.versions.node}: process ${process.pid} at ${url}`,
    )

    lifetime.touch()
    const ticker = setInterval(() => {
      // Reading is what tells open windows about an edit to the file.
      context.settingsFile.read()
      leaveWhenIdle(context)
    }, tickMs)
    lifetime.leaving.addEventListener('abort', () => clearInterval(ticker))

    const stopped = lifetime.left.then(server.close)
    const stop = (): Promise<void> => lifetime.leave().then(() => stopped)
    return {
      context,
      api: createRouterClient(router, { context }),
      url,
      token,
      warm: () => warm(context),
      stop,
      stopped,
    }
  } catch (error) {
    log.error('Starting', error)
    await lifetime.leave()
    throw error
  }
}

function warm(context: HostContext): void {
  const [latest] = context.db.sessions.list()
  // The first request would wait 50 ms for Node to load the classes of `fetch`.
  Response.error()
  context.agents.warm()
  if (latest) warmUp(context, context.db.branches.get(latest.mainBranchId))
}

async function shutDown(context: HostContext): Promise<void> {
  const steps: Record<string, () => unknown> = {
    'Stopping turns': () => context.locks.stopAll(),
    'Closing workspaces': () =>
      Promise.all([context.workspaces.close(), context.spares.close(), context.dependencies.close()]),
    'Ending agents': () => context.agents.close(),
    'Ending language servers': () => context.languageServers.close(),
    'Ending MCP servers': () => context.mcpServers.close(),
    'Closing sandboxes': () => context.sandboxes.close(),
    // Whatever outlasts this is cut off as by a crash, which the next start recovers from.
    'Finishing work': () => Promise.race([context.lifetime.drain(), sleep(drainMs, null, { ref: false })]),
    'Closing snapshots': () => context.snapshots.close(),
    'Withdrawing the address': () => withdrawAddress(context.home),
    'Closing the database': () => context.db.close(),
  }
  for (const [description, step] of Object.entries(steps)) {
    try {
      await step()
    } catch (error) {
      // The later steps still have processes to end and a lock to free.
      context.log.error(description, error)
    }
  }
  context.log.info('Stopped')
}
