import { existsSync } from 'node:fs'
import { PleachError } from '../../../shared/errors.ts'
import type { Variables } from '../../system/environment.ts'
import type { Size, Terminal } from '../../terminals/terminal.ts'
import type { Workspace } from '../workspace.ts'

/** The workspace's terminal at this size, started if need be. */
export async function openTerminal(workspace: Workspace, env: Variables, size: Size): Promise<Terminal> {
  // Loaded on demand, which keeps it out of the host's start-up.
  const { Terminal } = await import('../../terminals/terminal.ts')
  await workspace.claimPorts()
  if (workspace.terminal?.running) {
    workspace.terminal.resize(size)
    return workspace.terminal
  }
  const { directory, status } = workspace.record
  // Its folder may yet be swapped for a spare, or deleted with whatever was written there.
  if (status === 'creating') {
    throw new PleachError('BusyError', `Cannot open a terminal in ${directory}: wait until its files are there.`)
  }
  if (status === 'removing' || status === 'removed' || !existsSync(directory)) {
    throw new PleachError('NotFoundError', `Cannot open a terminal in ${directory}: the folder is not there.`)
  }
  workspace.terminal = new Terminal(workspace.launchWith({ ...env, COLORTERM: 'truecolor' }), size)
  return workspace.terminal
}

export function runningTerminal({ terminal }: Workspace): Terminal {
  if (terminal?.running) return terminal
  throw new PleachError('NotFoundError', "This workspace's terminal has ended. Open it again.")
}
