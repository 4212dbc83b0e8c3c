/** Whether a system call failed for one of these reasons. */
export function failedWith(error: unknown, ...codes: readonly string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code))
}

/** The path, or a folder on the way to it, is not there, or could not be. */
export function isMissing(error: unknown): boolean {
  return failedWith(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG')
}

export function isForbidden(error: unknown): boolean {
  return failedWith(error, 'EACCES', 'EPERM', 'EBUSY')
}

export function isOutOfReach(error: unknown): boolean {
  return isMissing(error) || isForbidden(error)
}

/** What `call` answers, or undefined if it fails in the way that is expected. */
export function unless<Result>(isExpected: (error: unknown) => boolean, call: () => Result): Result | undefined {
  try {
    return call()
  } catch (error) {
    if (isExpected(error)) return undefined
    throw error
  }
}
