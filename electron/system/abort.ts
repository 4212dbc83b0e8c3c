/** Gives up the wait, and lets the work go on. `discard` gets a result that comes too late, such as a lock to free. */
export function unlessAborted<Result>(
  work: Promise<Result>,
  signal: AbortSignal | undefined,
  discard?: (late: Result) => void,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal?.reason as Error)
    if (signal?.aborted) giveUp()
    signal?.addEventListener('abort', giveUp)
    void work
      .then((result) => (signal?.aborted ? discard?.(result) : resolve(result)), reject)
      .finally(() => signal?.removeEventListener('abort', giveUp))
  })
}
