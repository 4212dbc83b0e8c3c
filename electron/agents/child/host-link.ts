import type { BirpcReturn } from 'birpc'
import { unlessAborted } from '../../system/abort.ts'
import { questions, type AgentCalls, type HostCalls } from '../protocol.ts'

/** Every message wakes the host and the page, so text that comes faster than this travels in fewer, longer pieces. */
const gatherMs = 50

/** A stopped command must still be found, ended and backed up. */
const outlastStop = new Set<keyof HostCalls>(['realPid', 'pidsOf', 'remarks', 'endWrite'])

/** What this process must end itself if the host dies. */
export const liveGroups = new Set<number>()

/** Runs `work` with the host as one piece of work sees it. A stop ends most waits. */
export async function withHost<Result>(
  rpc: BirpcReturn<HostCalls, AgentCalls>,
  signal: AbortSignal,
  work: (host: HostCalls) => Promise<Result>,
): Promise<Result> {
  let gathered: { readonly index: number; text: string } | null = null
  let gathering: NodeJS.Timeout | undefined
  let over = false

  const sendGathered = (): void => {
    if (gathered && !over) void rpc.append.asEvent(gathered.index, gathered.text)
    gathered = null
  }
  const sendAndGather = (): void => {
    gathering = gathered ? setTimeout(sendAndGather, gatherMs) : undefined
    sendGathered()
  }
  const special: Partial<HostCalls> = {
    append(index, text) {
      if (gathered?.index !== index) sendGathered()
      gathered ??= { index, text: '' }
      gathered.text += text
      if (!gathering) sendAndGather()
    },
    groupStarted(pid, command, directory) {
      liveGroups.add(pid)
      void rpc.groupStarted.asEvent(pid, command, directory)
    },
    groupEnded(pid) {
      liveGroups.delete(pid)
      void rpc.groupEnded.asEvent(pid)
    },
  }
  const call = (method: keyof HostCalls, args: unknown[]): unknown => {
    // Nothing overtakes gathered text, and nothing late lands in the next piece of work.
    sendGathered()
    if (!questions.has(method)) return over || rpc.$callRaw({ method, args, event: true })
    if (outlastStop.has(method)) return rpc.$callRaw({ method, args })
    return signal.aborted ? Promise.reject(signal.reason) : unlessAborted(rpc.$callRaw({ method, args }), signal)
  }
  const get = (_: unknown, method: keyof HostCalls): unknown => special[method] ?? ((...args: []) => call(method, args))
  try {
    return await work(new Proxy({}, { get }) as HostCalls)
  } finally {
    sendGathered()
    over = true
  }
}
