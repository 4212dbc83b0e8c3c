import type { ChildProcess } from 'node:child_process'
import { createBirpc, type BirpcReturn } from 'birpc'
import { messageOf } from '../../shared/errors.ts'
import type { Usage } from '../../shared/messages.ts'
import type { Owner } from '../processes/owner.ts'
import type { ModelAccess, TurnEnd, TurnHost, TurnRequest } from './turn.ts'

// The host and an agent's process call each other only through these, with plain JSON.

export interface TurnWork {
  readonly type: 'turn'
  readonly request: TurnRequest
  /** The program behind an Agent Client Protocol job. */
  readonly acpCommand: readonly string[]
  /** Keys to mask in tool output. */
  readonly secrets: readonly string[]
  /** The digest of each file, by its real path, as this conversation last saw it. */
  readonly seenFiles: Readonly<Record<string, string>>
  /** The folder for output that is too long for the model. */
  readonly outputs: string
  readonly shellSeconds: number
  /** The size of the largest file that is backed up. */
  readonly fileBytes: number
}

export interface CompletionWork {
  readonly type: 'completion'
  readonly model: ModelAccess
  readonly system: string
  readonly prompt: string
}

export type Work = TurnWork | CompletionWork

export interface Completion {
  readonly text: string
  readonly usage: Usage
}

export type WorkEnd = TurnEnd | ({ readonly type: 'completed' } & Completion)

/** What the supervisor does for a model call. */
export interface ProviderCalls {
  /** Resolves once the provider may be called. */
  awaitProvider(): Promise<void>
  /** Holds back every agent that uses this provider. */
  pauseProvider(milliseconds: number, reason: string): void
  /** The provider said how many tokens the model really takes. */
  learnWindow(tokens: number): void
  waiting(reason: string | null): void
}

/** The supervisor owns the process groups that an agent starts, which may outlast their turn. */
export interface GroupCalls extends Owner {
  /** The shell has exited and left children running. */
  groupLeft(pid: number): void
}

export interface HostCalls extends TurnHost, ProviderCalls, GroupCalls {
  sawFile(path: string, digest: string): void
}

/** The calls that an agent does not wait for. */
export const reports: readonly (keyof HostCalls)[] = [
  'part',
  'append',
  'instructions',
  'usage',
  'waiting',
  'acpSession',
  'sawFile',
  'pauseProvider',
  'learnWindow',
  'groupStarted',
  'groupLeft',
  'groupEnded',
]

export interface AgentCalls {
  load(kind: 'completion' | TurnRequest['job']['type'], model: string | null): Promise<void>
  run(work: Work): Promise<WorkEnd>
  stop(): void
}

/** One end of the channel between the two. `answer` takes every call in place of `local`. */
export function connect<Remote extends object, Local extends object>(
  channel: NodeJS.EventEmitter & Partial<Pick<ChildProcess, 'send'>>,
  local: Local,
  answer?: (method: keyof HostCalls, args: unknown[]) => unknown,
): BirpcReturn<Remote, Local> {
  return createBirpc<Remote, Local>(local, {
    // Sending fails only when the other end has died, which each side learns by other means.
    post: (message) => channel.send?.(message, () => {}),
    on: (listener) => void channel.on('message', listener),
    // JSON would turn an error into an empty object.
    serialize: (message) => (message.e ? { ...message, e: messageOf(message.e) } : message),
    deserialize: (message) => ('e' in message ? { ...message, e: new Error(message.e) } : message),
    // A person may take any time over an approval.
    timeout: -1,
    resolver:
      answer &&
      ((method) =>
        (...args) =>
          answer(method as keyof HostCalls, args)),
  })
}
