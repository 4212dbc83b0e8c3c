import type { Usage } from '../../shared/messages.ts'
import type { Owner } from '../processes/owner.ts'
import type { ModelAccess, TurnEnd, TurnHost, TurnRequest } from './turn.ts'

// The host and an agent's process exchange only these plain JSON messages.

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

export interface WorkCalls extends TurnHost, ProviderCalls {
  sawFile(path: string, digest: string): void
}

export type HostCalls = WorkCalls & GroupCalls

export type ToAgent =
  | { readonly type: 'preload'; readonly model: string | null }
  | { readonly type: 'start'; readonly work: Work }
  | { readonly type: 'stop' }
  | { readonly type: 'answer'; readonly id: number; readonly value?: unknown; readonly error?: string }

export type FromAgent =
  | { readonly type: 'loaded' }
  /** A call with an `id` waits for its answer. */
  | { readonly type: 'call'; readonly id?: number; readonly method: keyof HostCalls; readonly args: unknown[] }
  | { readonly type: 'end'; readonly end: WorkEnd }
