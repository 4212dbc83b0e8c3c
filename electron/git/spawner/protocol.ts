// What passes between the host and the spawner about a child that lives longer than one call.

export interface Program {
  readonly program: string
  readonly args: readonly string[]
  readonly cwd: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly detached?: boolean
  readonly windowsVerbatimArguments?: boolean
  /** `pipes` has an input and two outputs, `output` one for both and no input, `channel` messages and the errors. */
  readonly streams: 'pipes' | 'output' | 'channel'
}

export type Stream = 'stdout' | 'stderr'

export type Order =
  | { readonly start: Program }
  /** Null ends it. */
  | { readonly input: Uint8Array | null }
  /** As JSON. A socket or a server may come with it. */
  | { readonly message: string }
  /** Each piece of output waits for this before the next is read. */
  | { readonly more: Stream }
  | { readonly drop: Stream }
  | { readonly kill: NodeJS.Signals }
  | { readonly disconnect: true }

export type Report =
  | { readonly pid: number }
  | { readonly failure: string; readonly code: string | undefined }
  | { readonly from: Stream; readonly bytes: Uint8Array | null }
  | { readonly message: string }
  | { readonly status: number | null; readonly signal: NodeJS.Signals | null }

export type About<Content> = Content & { readonly child: number }

export function isAboutChild<Content>(message: unknown): message is About<Content> {
  return typeof message === 'object' && message !== null && 'child' in message
}
