import { setImmediate } from 'node:timers/promises'

let last: Promise<void> = Promise.resolve()

/**
 * Resolves in a turn of the event loop that no other caller gets. Sixteen agents that start together would otherwise
 * do each of their steps in one turn, while the window waits.
 */
export function ownTurn(): Promise<void> {
  return (last = last.then(() => setImmediate()))
}
