import { stripVTControlCharacters } from 'node:util'
import { compact } from 'es-toolkit'
import type { z } from 'zod'
import { messageOf } from '../../../shared/errors.ts'
import type { ToolPart } from '../../../shared/messages.ts'
import { unlessAborted } from '../../system/abort.ts'
import { newId } from '../../system/ids.ts'
import { runShell, type ShellInput } from '../builtin/tools/shell.ts'
import type { ShellCall } from '../builtin/tools/tool.ts'
import { longestOutput, Output } from '../output.ts'
import type { Turn } from '../protocol.ts'
import { maskSecrets } from '../secrets.ts'
import { Denied } from '../setup/deny-paths.ts'
import type { AcpJob } from '../turn.ts'
import type { UpdateReader } from './updates.ts'

interface Ending {
  readonly status: ToolPart['status']
  readonly result: string
}

/** Runs a command for another agent as for the built-in one, with the same approvals, and shows it in the reply. */
export async function runForAgent(
  turn: Turn<AcpJob>,
  reply: UpdateReader,
  input: z.infer<typeof ShellInput>,
): Promise<{ text: string; isError: boolean }> {
  const { host, secretWatch, signal } = turn
  const callId = `call_${newId()}`
  const part = reply.command(callId, input)
  const call: ShellCall = {
    ...turn,
    callId,
    within: 'turn',
    output: new Output(turn, longestOutput, (text) => part.append(text)),
    async approve(kind, line, where) {
      const about = { callId, tool: 'shell', title: input.command, detail: maskSecrets(line, secretWatch.keys) }
      const refusal = await unlessAborted(host.approve({ ...about, ...where, kind, isOwnShell: true }), signal)
      if (refusal !== null) throw new Denied(refusal)
    },
    async writing(_, write) {
      await secretWatch.refresh()
      part.set('running')
      return write()
    },
  }
  part.set('pending')
  const { status, result } = await runShell(input, call).then(
    (note): Ending => ({ status: 'done', result: note }),
    (error: unknown): Ending => ({
      status: error instanceof Denied ? 'denied' : 'failed',
      result: signal.aborted ? 'It was stopped before it had finished.' : messageOf(error),
    }),
  )
  const printed = stripVTControlCharacters(call.output.text())
  const text = await secretWatch.mask(compact([result ? printed.trimEnd() : printed, result]).join('\n'))
  part.set(status, text)
  return { text: text || 'It printed nothing.', isError: status !== 'done' }
}
