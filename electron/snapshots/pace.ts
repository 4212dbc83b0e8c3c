import { setImmediate } from 'node:timers/promises'

const sliceMs = 2
let sliceEnd = 0

/** File calls cost several times more through the thread pool, so long work makes them itself, and makes way often. */
export function shouldMakeWay(): boolean {
  return performance.now() > sliceEnd
}

export async function makeWay(): Promise<void> {
  await setImmediate()
  sliceEnd = performance.now() + sliceMs
}
