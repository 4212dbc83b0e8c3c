import { openTerminal, runningTerminal } from '../../workspaces/setup/terminal.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.terminals

export const terminals = {
  attach: calls.attach.handler(async ({ input, context, signal }) => {
    const terminal = openTerminal(
      context.db,
      context.workspaces.get(input.workspaceId),
      await context.environment(),
      input,
    )
    return terminal.read(signal)
  }),
  write: calls.write.handler(({ input, context }) => {
    runningTerminal(context.workspaces.get(input.workspaceId)).write(input.text)
    return true
  }),
  resize: calls.resize.handler(({ input, context }) => {
    runningTerminal(context.workspaces.get(input.workspaceId)).resize(input)
    return true
  }),
  close: calls.close.handler(async ({ input, context }) => {
    await context.workspaces.get(input.workspaceId).terminal?.close()
    return true as const
  }),
}
