import { PleachError } from '../../../shared/errors.ts'
import { runCommand } from '../../processes/run-command.ts'
import type { Variables } from '../../system/environment.ts'
import type { LogSource, Workspace } from '../workspace.ts'
import { runConfined } from './confined.ts'

export function requireReady({ record }: Workspace): void {
  if (record.status === 'ready') return
  throw new PleachError('BusyError', `Cannot run commands in ${record.name}: it is ${record.status}, not ready.`)
}

/** Answers with how the command failed, or null. Its children end with it. */
export async function runLogged(
  workspace: Workspace,
  source: LogSource,
  { command, env, signal, confined }: { command: string; env: Variables; signal: AbortSignal; confined?: boolean },
): Promise<string | null> {
  if (signal.aborted) return 'was stopped'
  await workspace.claimPorts()
  workspace.appendToLog(source, `$ ${command}\n`)
  const onOutput = (text: string): void => workspace.appendToLog(source, text)
  if (confined) return runConfined(workspace, { command, env, signal, onOutput })
  const { status, how } = await runCommand({
    ...workspace.launchWith(env),
    command,
    signal,
    onOutput,
    routing: 'spawner',
  })
  return status === 0 ? null : how
}
