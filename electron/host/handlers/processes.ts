import { handle } from '../implementer.ts'

export const processes = handle('processes', {
  list: ({ agents }) => agents.processes.list(),
  stop: ({ agents }, { id }) => agents.processes.stop(id),
})
