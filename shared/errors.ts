/** Scripts match on these codes, so one may be added but never renamed. The value is the HTTP status. */
export const errorStatus = {
  InvalidInputError: 400,
  UnauthorizedError: 401,
  RefusedError: 403,
  UntrustedProjectError: 403,
  NotFoundError: 404,
  BusyError: 409,
  NothingToDoError: 409,
  CancelledError: 409,
  ExpiredError: 410,
  LimitExceededError: 413,
  SettingsError: 422,
  NoModelError: 422,
  NotInstalledError: 424,
  ProviderError: 502,
  AgentError: 502,
  UnreachableError: 502,
  GitError: 500,
  SnapshotError: 500,
  WriteFailedError: 500,
  NewerDatabaseError: 500,
  HostError: 500,
  HostLeavingError: 503,
  InternalError: 500,
  WorktreeNotGitError: 400,
  WorktreeNameGenerationFailedError: 409,
  WorktreeCreateFailedError: 400,
  WorktreeStartCommandFailedError: 400,
  WorktreeRemoveFailedError: 400,
  WorktreeResetFailedError: 400,
} as const

export type ErrorCode = keyof typeof errorStatus

/** A failure whose message names the thing, the cause and the way out. */
export class PleachError extends Error {
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options)
    this.name = code
    this.code = code
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Holds for a failure from any transport, whatever its class. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): boolean {
  return error instanceof Error && 'code' in error && codes.some((code) => code === error.code)
}
