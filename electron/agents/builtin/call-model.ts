import { setTimeout as sleep } from 'node:timers/promises'
import { APICallError, StreamProviderError, UnsupportedFunctionalityError } from 'ai'
import { isPlainObject } from 'es-toolkit'
import { messageOf } from '../../../shared/errors.ts'
import { parseModelId } from '../providers/catalog.ts'
import { explain, rootCauseOf, type Failure, type Refusal } from '../providers/failures.ts'
import { estimateTokens } from './model-messages.ts'
import { GivenUp, streamAnswer, type ModelAnswer, type ModelCall } from './stream-answer.ts'

const retries: Partial<Record<Failure['kind'], number>> = { busy: 8, passing: 3, unreachable: 1 }
const longestWaitMs = 5 * 60 * 1000

const askedAgain = 'The reply broke off, so the model was asked again.'
/** Below this, the instructions and a few files fill the window. */
const crampedTokens = 16_000

/**
 * One step, tried again for as long as its failure may pass or a plainer request may be taken. No tool has run by
 * then, so that is always safe.
 */
export async function callModel(call: ModelCall): Promise<ModelAnswer | Failure> {
  const { step, model, reply, host, signal } = call
  const { concessions } = call.client
  const { provider, name } = parseModelId(model.id)
  const overflow = provider === 'ollama' && checkOllamaWindow(call)
  if (overflow) return overflow
  const failed: Failure['kind'][] = []
  for (;;) {
    await host.awaitProvider()
    const start = reply.parts.length
    try {
      const answer = await attendedAnswer(call)
      if (concessions.quirks.size > model.quirks.length) host.learnQuirks([...concessions.quirks])
      for (const text of concessions.takeLosses()) reply.add({ type: 'notice', step, text })
      return answer
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof GivenUp) return { kind: 'final', message: error.message }
      const refusal = refusalOf(error)
      const failure = explain(refusal, provider, model, name)
      if (givesWay(call, refusal, failure)) {
        reply.retract(start, askedAgain)
        continue
      }
      if (failure.kind === 'overflow' && failure.window !== null) host.learnWindow(failure.window)
      const attempt = failed.filter((kind) => kind === failure.kind).length
      failed.push(failure.kind)
      const backOff = Math.min(model.retryMs * 2 ** attempt, 60_000)
      const waitMs = failure.kind === 'busy' ? (failure.waitMs ?? 2 * backOff) : backOff * (1 + Math.random() / 4)
      if (attempt >= (retries[failure.kind] ?? 0) || waitMs > longestWaitMs) return failure

      reply.retract(start, askedAgain)
      if (failure.kind === 'busy') host.pauseProvider(waitMs, failure.reason)
      else {
        host.waiting('The model did not answer. Trying again.')
        await sleep(waitMs, undefined, { signal })
        host.waiting(null)
      }
    }
  }
}

/** Servers refuse a request's form with any status: a 404 or a 500 for an image, or in the middle of a stream. */
function givesWay(call: ModelCall, refusal: Refusal, { kind }: Failure): boolean {
  if (kind !== 'rejected' && kind !== 'passing' && refusal.status !== 404) return false
  // A gateway's page of HTML may hold any word.
  if (/^\s*</.test(refusal.body ?? '')) return false
  const { concessions } = call.client
  return concessions.giveWay(refusal, call) || (kind === 'rejected' && concessions.giveWayBlindly(call))
}

/** Ollama would drop the start of a long prompt without a word, and by default its window may be tiny. */
function checkOllamaWindow({ step, model, history, instructions, reply }: ModelCall): Failure | null {
  const { id, contextWindow: window } = model
  const advice = `Ollama gives ${id} ${window.toLocaleString('en')} tokens. Raise the context length in its settings, or OLLAMA_CONTEXT_LENGTH on its server.`
  if (estimateTokens(history) + JSON.stringify(instructions).length / 4 > window)
    return { kind: 'overflow', window, message: `The conversation does not fit the model's context. ${advice}` }
  const isFirst = history.every((message) => message.role === 'user' || message.parts.length === 0)
  if (isFirst && window < crampedTokens) reply.add({ type: 'notice', step, text: advice })
  return null
}

/** Tells the user when the model has been silent for a while, and in the end gives it up. */
async function attendedAnswer(call: ModelCall): Promise<ModelAnswer> {
  const { id, silentSeconds } = call.model
  const abandon = new AbortController()
  const silence = `${id} sent nothing for ${silentSeconds} seconds. Check its server, and send the message again.`
  let told = false
  const tell = (reason: string | null): void => {
    if (told || reason !== null) call.host.waiting(reason)
    told = reason !== null
  }
  const timers = [
    setTimeout(
      tell,
      Math.min(silentSeconds * 100, 30_000),
      `${id} has gone quiet. Waiting up to ${silentSeconds} s for it.`,
    ),
    setTimeout(() => abandon.abort(new GivenUp(silence)), silentSeconds * 1000),
  ]
  try {
    return await streamAnswer({ ...call, signal: AbortSignal.any([call.signal, abandon.signal]) }, () => {
      tell(null)
      for (const timer of timers) timer.refresh()
    })
  } catch (error) {
    abandon.signal.throwIfAborted()
    // A server may go on generating, and charging, after an error in its stream.
    abandon.abort()
    throw error
  } finally {
    tell(null)
    timers.forEach(clearTimeout)
  }
}

function refusalOf(error: unknown): Refusal {
  const refusal = {
    message: isPlainObject(error) ? JSON.stringify(error) : messageOf(error),
    ...rootCauseOf(error),
  }
  // The client itself refuses some of what its provider would.
  if (UnsupportedFunctionalityError.isInstance(error)) return { ...refusal, status: 400 }
  if (APICallError.isInstance(error)) {
    // A stream that breaks is reported with the 200 that began it.
    const status = (error.statusCode ?? 0) >= 300 ? error.statusCode : undefined
    return { ...refusal, status, body: error.responseBody, headers: error.responseHeaders }
  }
  if (!StreamProviderError.isInstance(error)) return refusal
  return { ...refusal, status: error.statusCode, body: JSON.stringify([error.type, error.code, error.data]) }
}
