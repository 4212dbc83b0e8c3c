/** What the calls of one turn wait for. Another agent may give up on a call, and go on with its turn. */
export class Waits {
  readonly #turn: AbortSignal
  readonly #byCall = new Map<string, AbortController>()

  constructor(turn: AbortSignal) {
    this.#turn = turn
  }

  /** Aborts when the call is given up, or the turn ends. */
  signalOf(callId: string): AbortSignal {
    return AbortSignal.any([this.#turn, this.#of(callId).signal])
  }

  stop(callId: string): void {
    this.#of(callId).abort()
  }

  #of(callId: string): AbortController {
    const controller = this.#byCall.get(callId) ?? new AbortController()
    this.#byCall.set(callId, controller)
    return controller
  }
}
