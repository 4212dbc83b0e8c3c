import { homeOf } from '../../system/user-home.ts'
import { version } from '../../system/version.ts'
import { examine } from '../doctor.ts'
import { streamEvents } from '../event-stream.ts'
import { listFolders } from '../folders.ts'
import { isBusy } from '../idle.ts'
import { handle } from '../implementer.ts'

export const host = handle('host', {
  events: streamEvents,
  status: ({ lifetime, home, turns }) => ({
    hostId: lifetime.hostId,
    version,
    pid: process.pid,
    home: home.root,
    runningTurns: turns.count,
    working: turns.count > 0 || lifetime.working,
  }),
  doctor: (context, input) => examine(context, input?.env),
  sandbox: async ({ sandboxSupport }) => ({ noSandbox: await sandboxSupport.lack() }),
  folders: async ({ environment }, { directory }) => listFolders(directory, homeOf(await environment())),
  stop: ({ lifetime }) => lifetime.leave(),
  async handOver(context) {
    const stays = context.options.idleSeconds === undefined || isBusy(context)
    if (stays && !context.leaving.aborted) return false
    await context.lifetime.leave()
    return true
  },
})
