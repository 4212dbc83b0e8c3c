import { setTimeout as sleep } from 'node:timers/promises'
import { APICallError, StreamProviderError } from 'ai'
import { isPlainObject } from 'es-toolkit'
import { messageOf } from '../../../shared/errors.ts'
import { parseModelId } from '../providers/catalog.ts'
import { explain, systemCodeOf, type Failure, type Refusal } from '../providers/failures.ts'
import { toolImagesOf } from './model-messages.ts'
import { GivenUp, streamAnswer, type ModelAnswer, type ModelCall } from './stream-answer.ts'

const retries: Record<Failure['kind'], number> = { busy: 8, passing: 3, unreachable: 1, overflow: 0, final: 0 }
const longestWaitMs = 5 * 60 * 1000

/** One step, tried again for as long as its failure may pass. No tool has run by then, so that is always safe. */
export async function callModel(call: ModelCall): Promise<ModelAnswer | Failure> {
  const { model, reply, host, signal } = call
  const { provider, name } = parseModelId(model.id)
  const failed: Failure['kind'][] = []
  for (;;) {
    await host.awaitProvider()
    const start = reply.parts.length
    try {
      return await attendedAnswer(call)
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof GivenUp) return { kind: 'final', message: error.message }
      const refusal = refusalOf(error)
      // No list says which models take images, and a screenshot in the history would fail every later turn too.
      if (call.client.toolImages !== 'nowhere' && refusesImages(refusal) && toolImagesOf(call.history).length > 0) {
        call.client.toolImages = 'nowhere'
        continue
      }
      const failure = explain(refusal, provider, model, name)
      if (failure.kind === 'overflow' && failure.window !== null) host.learnWindow(failure.window)
      const attempt = failed.filter((kind) => kind === failure.kind).length
      failed.push(failure.kind)
      const backOff = Math.min(model.retryMs * 2 ** attempt, 60_000)
      const waitMs = failure.kind === 'busy' ? (failure.waitMs ?? 2 * backOff) : backOff * (1 + Math.random() / 4)
      if (attempt >= retries[failure.kind] || waitMs > longestWaitMs) return failure

      reply.retract(start, 'The reply broke off, so the model was asked again.')
      if (failure.kind === 'busy') host.pauseProvider(waitMs, failure.reason)
      else {
        host.waiting('The model did not answer. Trying again.')
        await sleep(waitMs, undefined, { signal })
        host.waiting(null)
      }
    }
  }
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
    setTimeout(tell, silentSeconds * 100, `${id} has gone quiet. Waiting up to ${silentSeconds} s for it.`),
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

function refusesImages({ status, message, body = '' }: Refusal): boolean {
  return status !== undefined && status !== 429 && /image|vision\b|multi-?modal|must be a string/i.test(message + body)
}

function refusalOf(error: unknown): Refusal {
  const refusal = {
    message: isPlainObject(error) ? JSON.stringify(error) : messageOf(error),
    code: systemCodeOf(error),
  }
  if (APICallError.isInstance(error)) {
    // A stream that breaks is reported with the 200 that began it.
    const status = (error.statusCode ?? 0) >= 300 ? error.statusCode : undefined
    return { ...refusal, status, body: error.responseBody, headers: error.responseHeaders }
  }
  if (!StreamProviderError.isInstance(error)) return refusal
  return { ...refusal, status: error.statusCode, body: JSON.stringify([error.type, error.code, error.data]) }
}
