import type { HostContext } from './compose.ts'

/** Whether leaving now would cut anything short: a call, an open stream, a turn, or what a command left running. */
export function isBusy({ lifetime, turns, workspaces, agents }: HostContext): boolean {
  return lifetime.working || turns.count > 0 || workspaces.hasRunCommand || agents.processes.list().length > 0
}

export function leaveWhenIdle(context: HostContext): void {
  const { lifetime, options } = context
  if (isBusy(context)) lifetime.touch()
  else if (options.idleSeconds !== undefined && lifetime.idleMs >= options.idleSeconds * 1000) void lifetime.leave()
}
