import type { Usage } from '../../shared/messages.ts'
import type { Owner } from '../processes/owner.ts'
import type { SecretWatch } from './consent/secret-watch.ts'
import type { Quirk } from './providers/quirks.ts'
import type { LanguageCalls } from './lsp/calls.ts'
import type { McpCalls } from './mcp/calls.ts'
import type { Job, ModelAccess, TurnEnd, TurnHost, TurnRequest } from './turn.ts'

// The host and an agent's process call each other only through these, with plain JSON.

export interface TurnWork extends TurnRequest {
  /** Keys to mask in tool output. */
  readonly secrets: readonly string[]
  /** The digest of each file, by its real path, as this conversation last saw it. */
  readonly seenFiles: Record<string, string>
  /** The folder for output that is too long for the model. */
  readonly outputs: string
  /** The host listens on the ports of a sandbox's servers. */
  readonly hostPid: number
  readonly shellSeconds: number
  /** The size of the largest file that is backed up. */
  readonly fileBytes: number
  /** Of the files that a language server may take. */
  readonly sourceExtensions: readonly string[]
}

/** A turn as the agent's process has it. */
export interface Turn<Kind extends Job> extends TurnWork {
  readonly job: Kind
  readonly host: HostCalls
  readonly signal: AbortSignal
  /** Adds the values of the workspace's secret files to `secrets`. */
  readonly secretWatch: SecretWatch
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
  /** A request succeeded once it allowed for these. */
  learnQuirks(quirks: readonly Quirk[]): void
}

/** The supervisor owns the process groups that an agent starts, which may outlast their turn. */
export interface HostCalls extends TurnHost, LanguageCalls, McpCalls, ProviderCalls, Required<Owner> {
  sawFile(path: string, digest: string): void
  secretFilesAmong(root: string, paths: readonly string[]): Promise<string[]>
  /** Follows `groupLeft`. */
  outputContinues(output: LeftOutput): void
}

/** Where the output of what a command left running goes. */
export interface LeftOutput {
  readonly file: string
  /** The addresses that it prints are then those of the sandbox's own network. */
  readonly sandboxed: boolean
}

/** The calls that an agent waits for. The rest are reports, which get no answer. */
export const questions = new Set<string>([
  'approve',
  'beginWrite',
  'endWrite',
  'sandboxReady',
  'guardsOn',
  'route',
  'realPid',
  'pidsOf',
  'remarks',
  'beginStep',
  'guidesFor',
  'ask',
  'askForAgent',
  'newAgentName',
  'spawnAgent',
  'messageAgent',
  'agentDiff',
  'checkAgent',
  'discardAgent',
  'awaitReports',
  'checkTerms',
  'runCheck',
  'dollarsLeft',
  'awaitProvider',
  'secretFilesAmong',
  'errorsCausedBy',
  'lookUp',
  'callMcpTool',
  'readMcpResource',
])

export interface AgentCalls {
  load(kind: Job['type'] | 'completion', model: string | null): Promise<void>
  lookAround(root: string): void
  run(work: Work): Promise<WorkEnd>
  stop(): void
  /** Ends the other agent that lives in this process. */
  endAgent(): Promise<void>
}
