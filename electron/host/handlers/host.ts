import { version } from '../../system/version.ts'
import { examine } from '../doctor.ts'
import { streamEvents } from '../event-stream.ts'
import { isBusy } from '../idle.ts'
import { implementer } from '../implementer.ts'

export const host = {
  events: implementer.host.events.handler(({ input, context, signal }) => streamEvents(context, input, signal)),
  status: implementer.host.status.handler(({ context }) => ({
    hostId: context.lifetime.hostId,
    version,
    pid: process.pid,
    home: context.home.root,
    runningTurns: context.turns.count,
  })),
  doctor: implementer.host.doctor.handler(({ input, context }) => examine(context, input?.env)),
  stop: implementer.host.stop.handler(async ({ context }) => {
    await context.lifetime.leave()
    return true as const
  }),
  handOver: implementer.host.handOver.handler(async ({ context }) => {
    const stays = context.options.idleSeconds === undefined || isBusy(context)
    if (stays && !context.lifetime.leaving.aborted) return false
    await context.lifetime.leave()
    return true
  }),
}
