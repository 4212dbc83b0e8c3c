import { openTerminal, runningTerminal } from '../../workspaces/setup/terminal.ts'
import { handle } from '../implementer.ts'

export const terminals = handle('terminals', {
  attach: async ({ workspaces, environment }, input, signal) =>
    (await openTerminal(workspaces.get(input.workspaceId), await environment(), input)).screen.read(signal),
  write: ({ workspaces }, { workspaceId, text }) => runningTerminal(workspaces.get(workspaceId)).write(text),
  resize: ({ workspaces }, input) => runningTerminal(workspaces.get(input.workspaceId)).resize(input),
  close: ({ workspaces }, { workspaceId }) => workspaces.get(workspaceId).terminal?.close(),
})
