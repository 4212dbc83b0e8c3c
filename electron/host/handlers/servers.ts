import { handle } from '../implementer.ts'

export const servers = handle('servers', {
  list: (context, { workspaceIds }) => context.servers.list(workspaceIds),
})
