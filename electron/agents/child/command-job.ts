import { stripVTControlCharacters } from 'node:util'
import { runCommand } from '../../processes/run-command.ts'
import { commandLine } from '../../processes/shell.ts'
import { newId } from '../../system/ids.ts'
import { longestOutput, Output } from '../output.ts'
import type { Turn } from '../protocol.ts'
import type { CommandJob, TurnEnd } from '../turn.ts'
import { remarksOn, routingFor } from '../watched.ts'

/** A turn made by the user's own command, which needs no approval and has no time limit. */
export async function runCommandJob(turn: Turn<CommandJob>): Promise<TurnEnd> {
  const { job, cwd, env, host, signal } = turn
  const title = commandLine(job.command)
  const call = {
    type: 'tool',
    step: 0,
    callId: `call_${newId()}`,
    name: 'shell',
    title,
    input: { command: title },
  } as const
  host.part(0, { ...call, status: 'pending', output: '' })
  await Promise.all([host.beginWrite(call.callId, []), turn.secretWatch.refresh()])
  host.part(0, { ...call, status: 'running', output: '' })
  const routing = await routingFor(host, call.callId, { line: title, env, sandboxed: job.sandboxed ?? false })
  const output = new Output(turn, longestOutput, (text) => host.append(0, text))
  const { status, how, leftRunning } = await runCommand({
    command: job.command,
    cwd,
    env,
    owner: host,
    routing,
    signal,
    onOutput: output.write,
  })
  if (leftRunning) output.continueInFile({ sandboxed: job.sandboxed ?? false })
  host.part(0, {
    ...call,
    status: status === 0 ? 'done' : 'failed',
    output: await turn.secretWatch.mask(stripVTControlCharacters(output.text())),
  })
  const note = output.streamNote()
  if (note !== null) host.part(1, { type: 'notice', step: 0, text: note })
  if (status === 0) return { type: 'done' }
  const remarks = routing ? await remarksOn(host, call.callId, { failed: true }) : []
  return { type: 'failed', message: [`The command ${how}.`, ...remarks].join(' ') }
}
