import pRetry from 'p-retry'
import { isForbidden } from './error-codes.ts'

/** On Windows, a virus scanner or an indexer that is reading a file keeps it from being renamed or deleted. */
export async function waitingOutHolds(change: () => Promise<void> | void): Promise<void> {
  try {
    await change()
  } catch (cause) {
    // Setting up the retries costs more than the change, so it waits for a failure.
    if (!isForbidden(cause)) throw cause
    await pRetry(change, { retries: 5, minTimeout: 50, shouldRetry: ({ error }) => isForbidden(error) })
  }
}
