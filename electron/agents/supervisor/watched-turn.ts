import type { Part, ToolPart } from '../../../shared/messages.ts'
import { appendToPart } from '../../../shared/streaming.ts'
import type { TurnHost } from '../turn.ts'

export interface WatchedTurn {
  readonly host: TurnHost
  /** Closes what the agent left open, as it does when it is stopped or dies. */
  close(): Promise<void>
}

/** Passes an agent's calls on to `host`, and guarantees each `beginWrite` its `endWrite` and each tool call a result. */
export function watchTurn(host: TurnHost): WatchedTurn {
  const unfinished = new Map<number, Part>()
  const writing = new Set<string>()
  const endings: Promise<void>[] = []
  let closed = false

  return {
    host: {
      ...host,
      part(index, part) {
        if (part.type === 'tool' && ['pending', 'running'].includes(part.status)) unfinished.set(index, part)
        else unfinished.delete(index)
        host.part(index, part)
      },
      append(index, text) {
        const part = unfinished.get(index)
        if (part) unfinished.set(index, appendToPart(part, text))
        host.append(index, text)
      },
      async beginWrite(callId, paths) {
        await host.beginWrite(callId, paths)
        if (closed) await host.endWrite(callId)
        else writing.add(callId)
      },
      async endWrite(callId) {
        if (!writing.delete(callId)) return
        const ending = host.endWrite(callId)
        endings.push(ending)
        await ending
      },
    },
    async close() {
      closed = true
      for (const [index, part] of unfinished) if (part.type === 'tool') host.part(index, cutShort(part))
      await Promise.all([...endings, ...[...writing].map((callId) => host.endWrite(callId))])
    },
  }
}

function cutShort(part: ToolPart): ToolPart {
  const note =
    part.status === 'pending' ? 'The turn ended before this call ran.' : 'The turn ended while this call was running.'
  return { ...part, status: 'failed', output: `${part.output.slice(-10_000)}\n${note}`.trim() }
}
