import { stripVTControlCharacters } from 'node:util'
import type { CallToolResult } from '@modelcontextprotocol/server'
import { compact } from 'es-toolkit'
import { messageOf } from '../../../shared/errors.ts'
import type { Image, ToolPart } from '../../../shared/messages.ts'
import { unlessAborted } from '../../system/abort.ts'
import { newId } from '../../system/ids.ts'
import type { SharedCall, SharedTool } from '../builtin/tools/tool.ts'
import { longestOutput, Output } from '../output.ts'
import { maskSecrets } from '../secrets.ts'
import { Denied } from '../setup/deny-paths.ts'
import type { AcpTurn } from './current-turn.ts'

interface Ending {
  readonly status: ToolPart['status']
  readonly result: string
}

/** A merge needs the workspace, which the agent has until its turn ends. */
const endNow = 'End your reply now, with no further call. Pleach then merges, and its next message gives the outcome.'

/** Runs a tool for another agent as for the built-in one, with the same approvals, and shows it in the reply. */
export async function runLent(turn: AcpTurn, tool: SharedTool, input: unknown): Promise<CallToolResult> {
  const { host, reply, secretWatch, signal, merges } = turn
  const { name } = tool
  const isMerge = name === 'merge_branches'
  const callId = `call_${newId()}`
  const title = tool.title(input)
  const part = reply.lent({ callId, name, title, input })
  let image: Image | undefined
  const call: SharedCall = {
    ...turn,
    callId,
    within: 'turn',
    output: new Output(turn, longestOutput, (text) => part.append(text)),
    async approve(kind, detail, where) {
      const about = { callId, tool: name, title, detail: maskSecrets(detail, secretWatch.keys) }
      const refusal = await unlessAborted(host.approve({ ...about, ...where, kind, isLent: true }), signal)
      if (refusal !== null) throw new Denied(refusal)
    },
    show: (shown) => void (image = shown),
    async writing(_, write) {
      await secretWatch.refresh()
      part.set({ status: 'running' })
      return write()
    },
  }
  const run = async (): Promise<string> => {
    if (merges.length > 0 && !isMerge) throw new Error(`Not run, since a merge is waiting. ${endNow}`)
    const result = await tool.run(input, call)
    return isMerge ? endNow : result
  }

  part.set({ status: tool.parallel ? 'running' : 'pending' })
  // An agent may give up on a long call. The report or the result that it waited for must not go with it.
  const giveUp = (): void => host.stopWaiting(callId)
  signal.addEventListener('abort', giveUp)
  const { status, result } = await run().then(
    (note): Ending => ({ status: 'done', result: note }),
    (error: unknown): Ending => ({
      status: error instanceof Denied ? 'denied' : 'failed',
      result: signal.aborted ? 'It was stopped before it had finished.' : messageOf(error),
    }),
  )
  signal.removeEventListener('abort', giveUp)

  const printed = stripVTControlCharacters(call.output.text())
  const rest = new Output(turn, longestOutput)
  rest.write(result)
  const output = await secretWatch.mask(compact([result ? printed.trimEnd() : printed, rest.text()]).join('\n'))
  part.set({ status, output, image })
  const shown = image ? [{ type: 'image', mimeType: image.mediaType, data: image.base64 } as const] : []
  return { content: [{ type: 'text', text: output || 'It printed nothing.' }, ...shown], isError: status !== 'done' }
}
