import { messageOf } from '../../../shared/errors.ts'
import type { PathChange } from '../manifest.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'

/** After a failure it starts nothing more, and waits for what has started. */
export async function each(
  changes: readonly PathChange[],
  job: (change: PathChange) => unknown,
  atOnce = 1,
): Promise<void> {
  const failures: Error[] = []
  const queue = changes.values()
  const work = async (): Promise<void> => {
    for (const change of queue) {
      if (shouldMakeWay()) await makeWay()
      if (failures.length > 0) return
      try {
        await job(change)
      } catch (cause) {
        failures.push(new Error(`${change.path}: ${messageOf(cause).replace(/, \w+( '.*)?$/s, '')}`, { cause }))
      }
    }
  }
  await Promise.all(Array.from({ length: atOnce }, work))
  if (failures[0]) throw failures[0]
}
