import { branches } from '../../db/branches.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.turns

export const turns = {
  send: calls.send.handler(({ input, context }) => context.turns.send(input)),
  spawn: calls.spawn.handler(({ input, context }) => context.turns.spawn(input)),
  bestOf: calls.bestOf.handler(({ input: { attempts, ...input }, context }) => context.turns.bestOf(input, attempts)),
  wait: calls.wait.handler(({ input, context }) => context.turns.wait(input.id)),
  stop: calls.stop.handler(({ input, context }) => context.turns.stop(branches.get(context.db, input.branchId).id)),
  unqueue: calls.unqueue.handler(({ input, context }) => {
    context.turns.unqueue(input.id, input)
    return true as const
  }),
}
