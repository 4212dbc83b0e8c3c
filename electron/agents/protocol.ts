import type { ChildProcess } from 'node:child_process'
import { createBirpc, type BirpcOptions, type BirpcReturn } from 'birpc'
import { messageOf } from '../../shared/errors.ts'
import type { Usage } from '../../shared/messages.ts'
import type { Owner } from '../processes/owner.ts'
import type { Job, ModelAccess, TurnEnd, TurnHost, TurnRequest } from './turn.ts'

// The host and an agent's process call each other only through these, with plain JSON.

export interface TurnWork extends TurnRequest {
  /** Keys to mask in tool output. */
  readonly secrets: readonly string[]
  /** The digest of each file, by its real path, as this conversation last saw it. */
  readonly seenFiles: Record<string, string>
  /** The folder for output that is too long for the model. */
  readonly outputs: string
  readonly shellSeconds: number
  /** The size of the largest file that is backed up. */
  readonly fileBytes: number
}

/** A turn as the agent's process has it. */
export interface Turn<Kind extends Job> extends TurnWork {
  readonly job: Kind
  readonly host: HostCalls
  readonly signal: AbortSignal
}

export interface Question {
  readonly model: ModelAccess
  readonly system: string
  readonly prompt: string
}

export interface Completion {
  readonly text: string
  readonly usage: Usage
}

export type Work = TurnWork | ({ readonly type: 'completion' } & Question)
export type WorkEnd = TurnEnd | ({ readonly type: 'completed' } & Completion)

/** What the supervisor does for a model call. */
export interface ProviderCalls extends Pick<TurnHost, 'waiting'> {
  /** Resolves once the provider may be called. */
  awaitProvider(): Promise<void>
  /** Holds back every agent that uses this provider. */
  pauseProvider(milliseconds: number, reason: string): void
  /** The provider said how many tokens the model really takes. */
  learnWindow(tokens: number): void
}

/** The supervisor owns the process groups that an agent starts, which may outlast their turn. */
export interface HostCalls extends TurnHost, ProviderCalls, Required<Owner> {
  sawFile(path: string, digest: string): void
}

/** The calls that an agent waits for. The rest are reports, which get no answer. */
export const questions = new Set<string>([
  'approve',
  'beginWrite',
  'endWrite',
  'spawnAgent',
  'dollarsLeft',
  'awaitProvider',
])

export interface AgentCalls {
  load(kind: Job['type'] | 'completion', model: string | null): Promise<void>
  run(work: Work): Promise<WorkEnd>
  stop(): void
}

/** One end of the channel between the two. */
export function connect<Remote extends object, Local extends object>(
  channel: NodeJS.EventEmitter & Partial<Pick<ChildProcess, 'send'>>,
  local: Local,
  resolver?: BirpcOptions<Remote, Local>['resolver'],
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
    resolver,
  })
}
