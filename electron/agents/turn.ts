import type { AgentInfo, AgentOffer } from '../../shared/contract/agents.ts'
import type { ContextMessage, Image, Part, Usage } from '../../shared/messages.ts'
import type { InstallOffer, ProjectCommands, Workspace } from '../../shared/projects.ts'
import type { Role } from '../db/branches.ts'
import type { Route } from '../processes/route.ts'
import type { Effort } from '../../shared/settings.ts'
import type { Command } from '../processes/shell.ts'
import type { McpOffer } from './mcp/calls.ts'
import type { Network } from './providers/network.ts'
import type { Quirk } from './providers/quirks.ts'
import type { Guide, TurnSetup } from './setup/types.ts'

/** Dollars per million tokens, for a request whose input is `above` so many tokens. */
export interface Prices {
  readonly above: number
  readonly input: number
  /** Input that is read from the provider's cache, and input that is written to it. */
  readonly cached: number
  readonly written: number
  readonly output: number
}

/** A model with all that a child process needs to call it. */
export interface ModelAccess {
  /** `provider/model` */
  readonly id: string
  readonly baseUrl: string
  readonly apiKey: string | null
  readonly network: Network
  /** What earlier refusals have taught of it. */
  readonly quirks: readonly Quirk[]
  /** Null leaves it to the model. */
  readonly effort: Effort | null
  readonly contextWindow: number
  /** How long it may send nothing before its call is given up. */
  readonly silentSeconds: number
  /** The wait after its first failure, which doubles with each. */
  readonly retryMs: number
  /** From the shortest requests to the longest. */
  readonly prices: readonly Prices[] | null
}

export interface CommandJob {
  readonly type: 'command'
  readonly command: Command
  /** A check of an agent's work is. The user's own command never is. */
  readonly sandboxed?: boolean
}

export interface ModelJob {
  readonly type: 'model'
  readonly model: ModelAccess
  /** The whole history, ending with this turn's prompt. */
  readonly messages: readonly ContextMessage[]
  readonly maxSteps: number
  /** Whether the tools for sub-agents are offered. */
  readonly canSpawn: boolean
  /** Whether it may only read. The host enforces that; this chooses the tools and the instructions. */
  readonly planning: boolean
  /** Who reads its reply: the user, a script that can answer nothing, or the model that leads it. */
  readonly audience: 'user' | 'script' | 'model'
  /** Whether it is told of the sandbox. Each command finds out for itself if it runs there. */
  readonly hasSandbox: boolean
}

/** A program that speaks the Agent Client Protocol. */
export interface AcpAgent extends Omit<AgentInfo, 'installed'> {
  readonly command: readonly string[]
  /** The mode in which the agent asks before it acts. In any other, Pleach's approvals would never be consulted. */
  readonly askingMode: string | null
}

export interface AcpJob {
  readonly type: 'acp'
  readonly agent: AcpAgent
  readonly prompt: string
  readonly images: readonly Image[]
  /** The agent's own session to go on with, and what it missed since its last turn: reverts, merges, commands. */
  readonly resume: { readonly sessionId: string; readonly news: string; readonly dollars: number } | null
  /** The conversation so far, for an agent that starts afresh or cannot resume. */
  readonly recap: string
  readonly mode: string | null
  /** The branch's choices among the agent's other options, and those that hold for this message alone. */
  readonly options: Readonly<Record<string, string>>
  readonly asked: { readonly model?: string; readonly effort?: string }
  /** The session's spending cap, and what is left of it. */
  readonly budget: { readonly cap: number; readonly left: number } | null
  /** False when the user allows all. */
  readonly mustAsk: boolean
  /** These two choose the tools that it is lent. */
  readonly canSpawn: boolean
  readonly rules: Pick<TurnSetup, 'deny' | 'role'>
}

export type Job = CommandJob | ModelJob | AcpJob

/** What a model is told of its workspace. */
export interface Surroundings extends Pick<Workspace, 'kind' | 'branch'> {
  readonly ports: readonly [first: number, last: number]
  /** Those in force, or else those that the project's files suggest. */
  readonly commands: ProjectCommands
  /** The folders of dependencies that it was given. */
  readonly copies: readonly string[]
  readonly install: InstallOffer | null
  readonly warnings: string | null
}

export interface TurnRequest {
  readonly surroundings?: Surroundings
  readonly setup?: TurnSetup
  readonly mcp?: McpOffer
  readonly job: Job
  /** The same for every turn of one branch, so that what the agent has read outlives a turn. */
  readonly conversationId: string
  /** The workspace's root, and the folder in it where commands run. */
  readonly root: string
  readonly cwd: string
  /** The caller's environment, with `PLEACH_PORT`. */
  readonly env: Readonly<Record<string, string>>
}

export interface ApprovalRequest {
  readonly callId: string
  readonly tool: string
  /**
   * `edit` is covered by "allow edits". `detail` is the command for `shell`, the path of the file to read for `secret`,
   * the name to reach for `host`, and the model for `price`. For `other`, rules match `tool`.
   */
  readonly kind: 'edit' | 'shell' | 'secret' | 'host' | 'price' | 'other'
  readonly title: string
  readonly detail: string
  /** Whether the call will run inside the sandbox. */
  readonly sandboxed?: boolean
  /** The model's reason for wanting to leave the sandbox. */
  readonly outside?: string
  /** It is Pleach's own tool, lent to another agent, which hears the whole answer. */
  readonly isLent?: boolean
}

export interface RouteRequest {
  readonly line: string
  readonly env: Readonly<Record<string, string>>
  readonly sandboxed: boolean
  /** The open write of the agent for which this command runs, and whose own its writes are. */
  readonly within?: string
  /** It is the branch's own agent, whose processes are the same from turn to turn. */
  readonly isResident?: boolean
}

export interface Instructions {
  readonly system: string
  readonly tools: readonly { readonly name: string; readonly description: string; readonly inputSchema: object }[]
}

export interface UserQuestion {
  readonly callId: string
  readonly kind: 'question' | 'plan'
  readonly text: string
  readonly choices: readonly string[]
  readonly multiple?: boolean
}

export interface UserAnswer {
  readonly allowed: boolean
  readonly words?: string
  /** As a model is to hear it. */
  readonly text: string
}

/** A side for every region of a conflict, or a text for each. */
export interface ConflictChoice {
  readonly path: string
  readonly side?: 'ours' | 'theirs'
  readonly regions?: readonly string[]
}

export interface MergeRequest {
  readonly branches: readonly string[]
  readonly choices: readonly ConflictChoice[]
}

interface Task {
  readonly callId: string
  readonly prompt: string
  /** Without it the call answers with the report, unless a steering message comes first. */
  readonly background?: boolean
}

/** What a model can do with its own sub-agents, which it names by branch or label. The texts are for the model. */
export interface TeamCalls {
  /** The name of another agent that this session has yet to use; null for any other. Rejects for one that is not installed. */
  newAgentName(id: string): Promise<string | null>
  spawnAgent(
    request: Task & { readonly label: string; readonly agent?: string; readonly model?: string; readonly role?: Role },
  ): Promise<string>
  messageAgent(request: Task & { readonly branch: string }): Promise<string>
  agentDiff(branch: string, path: string | null): Promise<string>
  checkAgent(branch: string, callId: string): Promise<string>
  discardAgent(branch: string): Promise<string>
  /** Waits while a report is owed and there is nothing to hear. False if nothing is to come, so the turn can end. */
  awaitReports(): Promise<boolean>
}

export interface CheckRequest {
  readonly callId: string
  readonly kind: 'check' | 'bisect'
  readonly line: string
  /** The project's check runs in the root, and any other in the working folder. */
  readonly isProjects: boolean
  readonly again: boolean
}

/** How a model checks its own branch. */
export interface CheckCalls {
  /** The line that would run, by default the project's check, and whether it would run in a sandbox. */
  checkTerms(command: string | null): Promise<{ line: string; isConfined: boolean }>
  /** For a line that has been approved. The answer is for the model. */
  runCheck(request: CheckRequest): Promise<string>
}

/** What a running turn tells and asks the host. A plain object: its functions are copied from it. */
export interface TurnHost extends TeamCalls, CheckCalls {
  /** Another agent has given up on a call. A check for it stops, and a report comes as news. */
  stopWaiting(callId: string): void
  /** Sets part number `index` of the reply; a new part takes the next number. */
  part(index: number, part: Part): void
  /** Adds streamed text to a text or reasoning part, or to a tool's output. */
  append(index: number, text: string): void
  instructions(instructions: Instructions): void
  /** One model call's usage, and how many tokens the conversation now takes. */
  usage(usage: Usage, context: { readonly tokens: number; readonly window: number } | null): void
  /** What the session may still spend, counting agents that run beside this one. Null without a cap. */
  dollarsLeft(): Promise<number | null>
  /** Why the turn is waiting, such as a rate limit; null once it goes on. */
  waiting(reason: string | null): void
  /** The agent's session, which from now on counts as having seen this turn, but for what it is `owed`. */
  acpSession(session: { id: string; dollars: number; owed: string; model: string | null }): void
  /** `changed` holds the options that the agent has set by itself. */
  agentOffers(offer: AgentOffer, changed: Readonly<Record<string, string>>): void
  /** Answers null when allowed, else the refusal to give the model. The host applies the mode and the rules. */
  approve(request: ApprovalRequest): Promise<string | null>
  /**
   * Resolves once the workspace is this call's alone and is backed up; on a rejection the call must not run.
   * `paths` are the real paths, relative to the root, that a file tool is about to write.
   */
  beginWrite(callId: string, paths: readonly string[]): Promise<void>
  /** The real paths, relative to the root, that another agent says it has written during an open write. */
  wrote(callId: string, paths: readonly string[]): void
  /** Whether this turn's commands are to run in the sandbox, and it has started. */
  sandboxReady(): Promise<boolean>
  /** Whether one of these real paths is run outside the sandbox later, and whether one has no backup. */
  guardsOn(paths: readonly string[]): Promise<{ runsLater: boolean; unsaved: boolean }>
  /** The launcher for the processes of a write that has begun. Null where they can be neither confined nor observed. */
  route(callId: string, request: RouteRequest): Promise<Route | null>
  realPid(callId: string, inner: number): Promise<number | undefined>
  /** The processes of a resident agent, where the monitor knows them. */
  pidsOf(callId: string): Promise<readonly number[]>
  /** This turn's agent has itself left that group running, so a revert of the turn ends it. */
  agentLeft(pid: number): void
  /** What was refused to the call's processes so far. One that is not `certain` matters only if the command fails. */
  remarks(callId: string): Promise<readonly { readonly text: string; readonly certain: boolean }[]>
  /** A write that is left open ends with its turn. */
  endWrite(callId: string): Promise<void>
  /** The news for this step, which the host has stored as the parts from `firstIndex` on. Null if the turn must give way. */
  beginStep(at: { step: number; firstIndex: number; planning: boolean }): Promise<Part[] | null>
  /** The instructions that apply to these real paths, and that this turn has not been given. */
  guidesFor(paths: readonly string[]): Promise<Guide[]>
  /** Resolves with the user's answer, or with why there is none, as the model is to hear it. */
  ask(question: UserQuestion): Promise<string>
  /** The same for another agent. Null where nobody can be asked. */
  askForAgent(question: UserQuestion): Promise<UserAnswer | null>
}

export type TurnEnd =
  | { readonly type: 'done' }
  | { readonly type: 'failed'; readonly message: string }
  | { readonly type: 'interrupted' }
  /** The context is nearly full, or the provider said that it overflowed. The host compacts and starts a new turn. */
  | { readonly type: 'context-full'; readonly message: string }
  /** A message steers the turn, or plan mode has changed. The host starts a new turn. */
  | { readonly type: 'give-way' }
  /** The model called `merge_branches` and it was approved. The host merges and starts a new turn. */
  | ({ readonly type: 'merge' } & MergeRequest)
