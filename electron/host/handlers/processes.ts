import { handle } from '../implementer.ts'

export const processes = handle('processes', {
  list: ({ agents }) => agents.processes.list(),
  log: ({ agents }, { id }) => agents.processes.outputOf(id, 'end').text,
  stop: ({ agents }, { id }) => agents.processes.stop(id),
})
