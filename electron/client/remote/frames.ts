import type { ErrorCode } from '../../../shared/errors.ts'

// What passes over the standard streams of `pleach serve --stdio`, as one JSON value a line.

/** Its first line, before any host is started. */
export interface Greeting {
  /** Its version. */
  readonly pleach: string
  readonly contractDigest: string
  /** Where it was started, which is where a relative `-C` starts. */
  readonly directory: string
}

/** The client's first line. */
export interface Hello {
  /** The link to take up again, and how many of its frames have arrived. */
  readonly link: string | null
  readonly received: number
  /** How long the host keeps the link after a cut. */
  readonly keepSeconds: number
  readonly variables: Record<string, string>
}

export interface Failure {
  readonly code: ErrorCode
  readonly message: string
}

/** A link other than the one that was asked for is a new one. A busy host may be of another build than the greeting. */
export type Welcome =
  | { readonly link: string; readonly received: number; readonly contractDigest: string }
  | { readonly error: Failure }

export type TunnelFrame = { type: 'bytes'; id: number; base64: string } | { type: 'hang-up'; id: number }

export type Request =
  | { type: 'call'; id: number; area: string; name: string; input: unknown }
  | { type: 'cancel'; id: number }
  | { type: 'dial'; id: number; host: string; port: number }
  | { type: 'bye' }
  | TunnelFrame

/** A call ends with an `answer`, a `failure`, or after `stream` and its items with an `end`. */
export type Reply =
  | { type: 'answer' | 'item'; id: number; value: unknown }
  | { type: 'stream' | 'end'; id: number }
  | ({ type: 'failure'; id: number } & Failure)
  | TunnelFrame

/** The path and protocol by which `serve --stdio` joins its streams to the host. */
export const linkProtocol = 'pleach-link'
