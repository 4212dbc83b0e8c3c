import { messageOf, PleachError } from '../../../shared/errors.ts'
import { statsOf } from '../../system/stats.ts'
import type { PathChange } from '../manifest.ts'
import type { Store } from '../store.ts'
import { Attempt, type WriteOptions, type Written } from './attempt.ts'

/**
 * The one writer of working files. A path that is neither as before nor as after is left and reported, so running it
 * again finishes what a crash interrupted. If a write fails, the others are taken back.
 */
export async function writeChanges(
  store: Store,
  root: string,
  changes: readonly PathChange[],
  options: WriteOptions = {},
): Promise<Written> {
  if (!(await statsOf(root))) {
    throw new PleachError('WriteFailedError', `Cannot write in ${root}: the folder is gone. Put it back first.`)
  }
  try {
    return await new Attempt(store, root, changes, options).run()
  } catch (cause) {
    const inverse = changes.map(({ path, before, after }) => ({ path, before: after, after: before }))
    const outcome = await new Attempt(store, root, inverse, { durable: options.durable }).run().then(
      () => 'Nothing was changed.',
      (error: unknown) => `Taking back the other files failed too (${messageOf(error)}); they are still backed up.`,
    )
    const message = `Cannot write ${messageOf(cause)}. ${outcome} Check its permissions and the disk's free space, then try again.`
    throw new PleachError('WriteFailedError', message, { cause })
  }
}
