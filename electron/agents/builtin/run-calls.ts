import { setImmediate as nextTurn } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import { isPlainObject } from 'es-toolkit'
import type { z } from 'zod'
import { messageOf } from '../../../shared/errors.ts'
import type { ToolPart } from '../../../shared/messages.ts'
import { Output } from '../output.ts'
import { maskSecrets } from '../secrets.ts'
import { Denied } from '../setup/deny-paths.ts'
import { guidesAfter, pathsNamedIn } from './nested-guides.ts'
import type { BuiltInTurn, Call, Tool } from './tools/tool.ts'

/** A failed snapshot ends the turn; it is not the model's to work around. */
class BackupFailed extends Error {}

/** Runs the reply's pending calls in order. Neighbours that only read or spawn run at once. */
export async function runCalls(turn: BuiltInTurn): Promise<void> {
  const calls = turn.reply.pendingCalls().map(({ index, part }) => {
    const tool = turn.tools.find(({ name }) => name === part.name)
    const input = tool?.input.safeParse(part.input).data
    const title = (input !== undefined && tool?.title(input)) || part.name
    turn.reply.update(index, { title })
    return { index, part: { ...part, title }, tool }
  })
  while (calls.length > 0) {
    turn.signal.throwIfAborted()
    const firstSerial = calls.findIndex(({ tool }) => !tool?.parallel)
    const batch = calls.splice(0, firstSerial < 0 ? calls.length : Math.max(1, firstSerial))
    await Promise.all(batch.map(({ index, part, tool }) => runCall(turn, index, part, tool)))
  }
  turn.signal.throwIfAborted()
}

async function runCall(turn: BuiltInTurn, index: number, part: ToolPart, tool: Tool | undefined): Promise<void> {
  const { reply, signal } = turn
  let search: Promise<void> | undefined
  // In a large workspace the search for secret files takes as long as the host's backup, so the two run side by side.
  const call = callFor(turn, index, part, () => {
    if (call.output.text() === '') return
    search = nextTurn().then(() => turn.secretWatch.refresh())
    void Promise.allSettled([search])
  })
  const finish = async (status: ToolPart['status'], result: string): Promise<void> => {
    // Only a command's colours go: in a result, such as a file's text, escapes are content.
    const streamed = await turn.secretWatch.mask(stripVTControlCharacters(call.output.text()), search)
    const rest = new Output(turn, turn.limit)
    rest.write(result)
    const gap = streamed && result && !streamed.endsWith('\n') ? '\n' : ''
    reply.update(index, {
      status,
      output: streamed + gap + rest.text() + (status === 'denied' ? '' : await guidesAfter(call)),
    })
  }
  try {
    if (!tool) throw new Error(`There is no tool "${part.name}". Use ${turn.tools.map(({ name }) => name).join(', ')}.`)
    if (!isPlainObject(part.input))
      throw new Error('The arguments are not a complete JSON object. Send the call again.')
    const { data, error } = tool.input.safeParse(part.input, { reportInput: true })
    if (error) throw new Error(`The arguments do not fit ${tool.name}: ${error.issues.map(describeIssue).join('; ')}.`)
    if (tool.parallel) reply.update(index, { status: 'running' })
    await finish('done', await tool.run(data, call))
  } catch (error) {
    const message = signal.aborted ? 'The user stopped the turn before this call finished.' : messageOf(error)
    await finish(error instanceof Denied ? 'denied' : 'failed', message)
    if (error instanceof BackupFailed) throw error
  }
}

function callFor(turn: BuiltInTurn, index: number, { callId, name, title }: ToolPart, onWritten: () => void): Call {
  const { host, reply, secretWatch } = turn
  const backupFailed = (error: unknown): never => {
    throw new BackupFailed(messageOf(error))
  }
  const touched = new Set<string>()
  return {
    ...turn,
    callId,
    touched,
    output: new Output(turn, turn.limit, (text) => reply.append(index, text)),
    async approve(kind, detail, where) {
      const refusal = await host.approve({
        callId,
        tool: name,
        kind,
        title,
        ...where,
        detail: maskSecrets(detail, secretWatch.keys),
      })
      if (refusal !== null) throw new Denied(refusal)
      if (kind === 'shell') for (const path of pathsNamedIn(detail, turn.cwd)) touched.add(path)
    },
    show: (image) => reply.update(index, { image }),
    async writing(paths, write) {
      // A file tool, which names its paths, has no output to mask.
      const begun = host.beginWrite(callId, paths).catch(backupFailed)
      await (paths.length > 0 ? begun : Promise.all([begun, secretWatch.prepare()]))
      try {
        reply.update(index, { status: 'running' })
        return await write()
      } finally {
        onWritten()
        await host.endWrite(callId).catch(backupFailed)
      }
    },
  }
}

/** Says what to do: a small model sends the same call again when it is told only what was expected. */
function describeIssue(issue: z.core.$ZodIssue): string {
  const name = JSON.stringify(issue.path.join('.'))
  if (issue.code === 'unrecognized_keys') return `remove ${issue.keys.map((key) => JSON.stringify(key)).join(' and ')}`
  if (issue.code === 'invalid_type' && issue.input === undefined) return `add ${name}, which is required`
  return issue.path.length > 0 ? `correct ${name} (${issue.message})` : issue.message
}
