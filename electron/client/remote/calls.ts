import { errorStatus, PleachError } from '../../../shared/errors.ts'
import type { Failure, Reply, TunnelFrame } from './frames.ts'

/** The other machine's word for a failure, which may be anything. */
export function toError({ code, message }: Failure): PleachError {
  const isKnown = typeof code === 'string' && Object.hasOwn(errorStatus, code)
  return new PleachError(isKnown ? code : 'InternalError', typeof message === 'string' ? message : 'It failed.')
}

/** A call that has not ended, as its caller sees it: a promise of a value, or of a stream. */
export class OpenCall {
  readonly #answer = Promise.withResolvers<unknown>()
  readonly answer: Promise<unknown> = this.#answer.promise
  readonly #items: unknown[] = []
  readonly #onEnd: (isOver: boolean) => void
  #ending: { readonly error?: unknown } | null = null
  #wake = (): void => {}

  /** `onEnd` is told whether the call is over for the host too. */
  constructor(onEnd: (isOver: boolean) => void) {
    this.#onEnd = onEnd
  }

  take(reply: Exclude<Reply, TunnelFrame>): void {
    if (reply.type === 'stream') this.#answer.resolve(this.#stream())
    else if (reply.type === 'item') this.#items.push(reply.value)
    else if (reply.type === 'failure') this.fail(toError(reply))
    else {
      this.#answer.resolve(reply.type === 'answer' ? reply.value : undefined)
      this.#end({}, true)
    }
    this.#wake()
  }

  fail(error: Error): void {
    this.#answer.reject(error)
    this.#end({ error }, true)
  }

  /** A stream just ends, as it does on the other transports. */
  abort(reason: unknown): void {
    this.#answer.reject(reason)
    this.#items.length = 0
    this.#end({}, false)
  }

  #end(ending: { error?: unknown }, isOver: boolean): void {
    if (this.#ending) return
    this.#ending = ending
    this.#onEnd(isOver)
    this.#wake()
  }

  async *#stream(): AsyncGenerator {
    try {
      while (this.#items.length > 0 || !this.#ending) {
        if (this.#items.length > 0) yield* this.#items.splice(0)
        else await new Promise<void>((resolve) => (this.#wake = resolve))
      }
      if (this.#ending.error) throw this.#ending.error
    } finally {
      this.#end({}, false)
    }
  }
}
