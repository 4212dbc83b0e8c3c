import { mapEventIterator, ORPCError } from '@orpc/client'
import { ValidationError } from '@orpc/contract'
import { errorStatus, messageOf, PleachError, type ErrorCode } from '../../shared/errors.ts'

type CallError = ORPCError<ErrorCode, undefined>

export const maxBodyBytes = 64 * 1024 * 1024

/** Any failure as callers get it, on every transport: one of our codes, and a message for people. */
export function toCallError(error: unknown): CallError {
  const named = (code: ErrorCode, message: string): CallError =>
    new ORPCError(code, { status: errorStatus[code], message, cause: error })

  if (error instanceof PleachError) return named(error.code, error.message)
  if (!(error instanceof ORPCError)) return named('InternalError', messageOf(error))
  if (Object.hasOwn(errorStatus, error.code)) return error as CallError
  if (error.code === 'PAYLOAD_TOO_LARGE') {
    return named('LimitExceededError', `A request's body may be ${maxBodyBytes / 2 ** 20} MB at most.`)
  }
  const message = error.cause instanceof ValidationError ? describeIssues(error.cause) : error.message
  return named(error.code === 'BAD_REQUEST' ? 'InvalidInputError' : 'InternalError', message)
}

/** Runs a call, and passes what it throws through `convert`, as well as what its stream throws later. */
export async function convertingErrors<Output>(
  call: () => PromiseLike<Output> | Output,
  convert: (error: unknown) => Error,
): Promise<Output> {
  try {
    const output = await call()
    if (typeof output !== 'object' || output === null || !(Symbol.asyncIterator in output)) return output
    return mapEventIterator(output as unknown as AsyncIterator<unknown>, {
      value: async (value) => value,
      error: async (error) => convert(error),
    }) as Output
  } catch (error) {
    throw convert(error)
  }
}

function describeIssues({ message, issues }: ValidationError): string {
  const described = issues.slice(0, 5).map((issue) => {
    const path = issue.path?.map((part) => String(typeof part === 'object' ? part.key : part)).join('.')
    return path ? `${path}: ${issue.message}` : issue.message
  })
  return `${message}. ${described.join('; ')}`
}
