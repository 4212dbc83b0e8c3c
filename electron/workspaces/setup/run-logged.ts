import { PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import { ownedByHost } from '../../processes/owner.ts'
import { runCommand } from '../../processes/run-command.ts'
import type { Variables } from '../../system/environment.ts'
import type { LogSource, Workspace } from '../workspace.ts'

export function requireReady({ record }: Workspace): void {
  if (record.status === 'ready') return
  throw new PleachError('BusyError', `Cannot run commands in ${record.name}: it is ${record.status}, not ready.`)
}

/** Answers with how the command failed, or null. Its children end with it. */
export async function runLogged(
  db: Db,
  workspace: Workspace,
  source: LogSource,
  { command, env, signal }: { command: string; env: Variables; signal: AbortSignal },
): Promise<string | null> {
  if (signal.aborted) return 'was stopped'
  workspace.appendToLog(source, `$ ${command}\n`)
  const { directory, port } = workspace.record
  const { status, how } = await runCommand({
    command,
    cwd: directory,
    env: { ...env, PLEACH_PORT: String(port) },
    owner: ownedByHost(db),
    signal,
    onOutput: (text) => workspace.appendToLog(source, text),
  })
  return status === 0 ? null : how
}
