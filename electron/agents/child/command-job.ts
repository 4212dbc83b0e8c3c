import { stripVTControlCharacters } from 'node:util'
import type { ToolPart } from '../../../shared/messages.ts'
import { newId } from '../../system/ids.ts'
import type { HostCalls, TurnWork } from '../protocol.ts'
import { longestOutput, Output } from '../output.ts'
import { runCommand } from '../../processes/run-command.ts'
import { commandLine } from '../../processes/shell.ts'
import type { CommandJob, TurnEnd } from '../turn.ts'

/** A turn made by the user's own command, which needs no approval and has no time limit. */
export async function runCommandJob(
  work: TurnWork,
  { command }: CommandJob,
  host: HostCalls,
  signal: AbortSignal,
): Promise<TurnEnd> {
  const title = commandLine(command)
  const callId = `call_${newId()}`
  const call = { type: 'tool', step: 0, callId, name: 'shell', title, input: { command: title } } as const
  const show = (status: ToolPart['status'], output: string): void => host.part(0, { ...call, status, output })
  show('pending', '')
  await host.beginWrite(callId, [])
  try {
    show('running', '')
    const output = new Output(work, longestOutput, (text) => host.append(0, text))
    const { cwd, env } = work.request
    const onOutput = (text: string): void => output.write(text)
    const onLeftRunning = (pid: number): void => {
      host.groupLeft(pid)
      output.continueInFile()
    }
    const { status, how } = await runCommand({ command, cwd, env, owner: host, signal, onOutput, onLeftRunning })
    show(status === 0 ? 'done' : 'failed', stripVTControlCharacters(output.text()))
    const note = output.streamNote()
    if (note !== null) host.part(1, { type: 'notice', step: 0, text: note })
    if (status === 0) return { type: 'done' }
    return signal.aborted ? { type: 'interrupted' } : { type: 'failed', message: `The command ${how}.` }
  } finally {
    await host.endWrite(callId)
  }
}
