import type { Api } from '../../shared/contract/index.ts'

export interface Call {
  readonly area: string
  readonly name: string
  readonly input: unknown
  readonly signal?: AbortSignal | undefined
}

/**
 * Carries calls to a host, and answers with a value or a stream of values. It is all that a transport provides.
 * A `HostLeavingError` says that no host took the call, so that it is safe to make again elsewhere.
 */
export type Connection = (call: Call) => Promise<unknown>

type Method = (input: unknown, options?: Pick<Call, 'signal'>) => Promise<unknown>

/** The contract's calls as methods. */
export function apiOver(connection: Connection): Api {
  // `then` stays undefined, or awaiting the object would be taken for a call.
  const named = (member: (name: string) => unknown): unknown =>
    new Proxy({}, { get: (_, name) => (typeof name === 'string' && name !== 'then' ? member(name) : undefined) })
  return named((area) =>
    named(
      (name): Method =>
        (input, options) =>
          connection({ area, name, input, signal: options?.signal }),
    ),
  ) as Api
}

/** To a host in this process. */
export function connectDirectly(api: Api): Connection {
  const methods = api as unknown as Record<string, Record<string, Method>>
  return ({ area, name, input, signal }) => methods[area]![name]!(input, { signal })
}
