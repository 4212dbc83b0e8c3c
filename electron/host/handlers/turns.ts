import { handle } from '../implementer.ts'

export const turns = handle('turns', {
  send: ({ turns }, input) => turns.send(input),
  spawn: ({ turns }, input) => turns.spawn(input),
  bestOf: ({ turns }, { attempts, ...input }) => turns.bestOf(input, attempts),
  wait: ({ turns }, { id }) => turns.wait(id),
  stop: ({ db, turns }, { branchId }) => turns.stop(db.branches.get(branchId).id),
  steer: ({ turns }, { id, now }) => turns.steer(id, now),
  unqueue: ({ turns }, input) => turns.unqueue(input.id, input),
})
