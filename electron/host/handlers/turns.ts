import { branches } from '../../db/branches.ts'
import { waitForTurn } from '../../sessions/turns/results.ts'
import { bestOf, send, spawn } from '../../sessions/turns/send.ts'
import { stopAndKeepQueue, unqueue } from '../../sessions/turns/stop.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.turns

export const turns = {
  send: calls.send.handler(({ input, context }) => send(context, input)),
  spawn: calls.spawn.handler(({ input, context }) => spawn(context, input)),
  bestOf: calls.bestOf.handler(({ input: { attempts, ...input }, context }) => bestOf(context, input, attempts)),
  wait: calls.wait.handler(({ input, context }) => waitForTurn(context, input.id)),
  stop: calls.stop.handler(({ input, context }) =>
    stopAndKeepQueue(context, branches.get(context.db, input.branchId).id),
  ),
  unqueue: calls.unqueue.handler(({ input, context }) => {
    unqueue(context, input.id, input)
    return true as const
  }),
}
