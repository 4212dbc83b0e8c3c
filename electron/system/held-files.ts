import pRetry from 'p-retry'
import { isForbidden } from './error-codes.ts'

/** On Windows, a virus scanner or an indexer that is reading a file keeps it from being renamed or deleted. */
export function waitingOutHolds<Result>(change: () => Promise<Result>): Promise<Result> {
  return pRetry(change, { retries: 5, minTimeout: 50, shouldRetry: ({ error }) => isForbidden(error) })
}
