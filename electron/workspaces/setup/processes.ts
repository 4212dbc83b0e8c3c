import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { endChild, trackProcessGroup } from '../../agents/process-groups.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { appendToLog, type LogSource } from './command-log.ts'
import type { WorktreesContext } from '../context.ts'

/** The workspace, if commands may run in it. */
export function readyWorkspace(ctx: WorktreesContext, id: string): Workspace {
  const workspace = getWorkspace(ctx.db, id)
  if (workspace.status === 'ready') return workspace
  throw new PleachError('BusyError', `Cannot run commands in ${workspace.name}: it is ${workspace.status}, not ready.`)
}

/** Answers with how the command failed, or null. Its children end with it. */
export async function runLogged(
  ctx: WorktreesContext,
  workspace: Workspace,
  source: LogSource,
  command: string,
  env: Record<string, string>,
  signal: AbortSignal,
): Promise<string | null> {
  if (signal.aborted) return 'was stopped'
  appendToLog(ctx, workspace, source, `$ ${command}\n`)
  const child = spawn(command, {
    shell: true,
    cwd: workspace.directory,
    env: { ...env, PWD: workspace.directory, PLEACH_PORT: String(workspace.port) },
    detached: process.platform !== 'win32',
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
  })
  if (child.pid === undefined) throw (await once(child, 'error'))[0]
  const untrack = trackProcessGroup(ctx.db, child.pid)
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => appendToLog(ctx, workspace, source, text))
  }
  const closed = once(child, 'close')
  const over = new AbortController()
  await Promise.race([once(child, 'exit'), once(signal, 'abort', { signal: over.signal })])
  over.abort()
  await endChild(child)
  // A daemon that left the process group may hold the pipes open for good.
  await Promise.race([closed, sleep(1000, null, { ref: false })])
  child.stdout.destroy()
  child.stderr.destroy()
  untrack()
  if (signal.aborted) return 'was stopped'
  if (child.exitCode === 0) return null
  return child.exitCode === null ? `was ended by ${child.signalCode}` : `failed with status ${child.exitCode}`
}

/** Ends its creation, its start and run commands, and what agents left running in it. */
export async function stopProcesses(ctx: WorktreesContext, { id, directory }: Workspace): Promise<void> {
  await Promise.all([
    ctx.worktrees.stop('setup', id),
    ctx.worktrees.stop('run', id),
    ctx.agents.stopProcessesIn(directory),
  ])
}
