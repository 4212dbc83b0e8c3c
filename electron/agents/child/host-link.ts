import type { FromAgent, HostCalls, ToAgent } from '../protocol.ts'

const questions = new Map<number, PromiseWithResolvers<unknown>>()
let lastId = 0

/** What this process must end itself if the host dies. */
export const liveGroups = new Set<number>()

/** Every message wakes the host and the page, so text that comes faster than this travels in fewer, longer pieces. */
const gatherMs = 50
let gathered: { readonly index: number; text: string } | null = null
let gathering: NodeJS.Timeout | undefined

function append(index: number, text: string): void {
  if (gathered?.index !== index) sendGathered()
  gathered ??= { index, text: '' }
  gathered.text += text
  if (!gathering) sendAndGather()
}

function sendAndGather(): void {
  gathering = gathered ? setTimeout(sendAndGather, gatherMs) : undefined
  sendGathered()
}

function sendGathered(): void {
  if (gathered) post({ type: 'call', method: 'append', args: [gathered.index, gathered.text] })
  gathered = null
}

/** Nothing overtakes gathered text. */
export function send(message: FromAgent): void {
  sendGathered()
  post(message)
}

function post(message: FromAgent): void {
  // Sending fails only when the host has died, and then `disconnect` ends this process.
  process.send?.(message, () => {})
}

export function receiveAnswer({ id, value, error }: Extract<ToAgent, { type: 'answer' }>): void {
  if (error === undefined) questions.get(id)?.resolve(value)
  else questions.get(id)?.reject(new Error(error))
}

/** The host, as one piece of work sees it. A stop ends every wait but that for the snapshot after a write. */
export function linkToHost(signal: AbortSignal): HostCalls {
  return {
    part: tell('part'),
    append,
    instructions: tell('instructions'),
    usage: tell('usage'),
    waiting: tell('waiting'),
    acpSession: tell('acpSession'),
    sawFile: tell('sawFile'),
    pauseProvider: tell('pauseProvider'),
    learnWindow: tell('learnWindow'),
    groupStarted(pid, command, directory) {
      liveGroups.add(pid)
      tell('groupStarted')(pid, command, directory)
    },
    groupLeft: tell('groupLeft'),
    groupEnded(pid) {
      liveGroups.delete(pid)
      tell('groupEnded')(pid)
    },
    dollarsLeft: ask('dollarsLeft', signal),
    approve: ask('approve', signal),
    beginWrite: ask('beginWrite', signal),
    spawnAgent: ask('spawnAgent', signal),
    awaitProvider: ask('awaitProvider', signal),
    endWrite: ask('endWrite', null),
  }
}

function tell(method: keyof HostCalls): (...args: unknown[]) => void {
  return (...args) => send({ type: 'call', method, args })
}

function ask<Answer>(method: keyof HostCalls, signal: AbortSignal | null): (...args: unknown[]) => Promise<Answer> {
  return async (...args) => {
    signal?.throwIfAborted()
    const id = ++lastId
    const question = Promise.withResolvers<unknown>()
    const giveUp = (): void => question.reject(signal?.reason)
    questions.set(id, question)
    signal?.addEventListener('abort', giveUp)
    send({ type: 'call', id, method, args })
    try {
      return (await question.promise) as Answer
    } finally {
      questions.delete(id)
      signal?.removeEventListener('abort', giveUp)
    }
  }
}
