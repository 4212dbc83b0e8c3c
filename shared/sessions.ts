import { z } from 'zod'
import { Conflict, FileChange, FileDiff, Uncovered } from './files.ts'
import { Image, Part, Usage } from './messages.ts'
import { NoSandbox } from './sandbox.ts'
import { ApproveMode, Effort } from './settings.ts'

export const Session = z.object({
  id: z.string(),
  projectId: z.string(),
  workspaceId: z.string(),
  mainBranchId: z.string(),
  title: z.string(),
  pinned: z.boolean(),
  archived: z.boolean(),
  activity: z.enum(['needs-you', 'running', 'idle']),
  updatedAt: z.number(),
})
export type Session = z.infer<typeof Session>

export const QueuedMessage = z.object({
  id: z.string(),
  text: z.string(),
  imageCount: z.number(),
  /** True if it goes to the running turn's next step, false if it waits for the end. Missing where it can only wait. */
  steers: z.boolean().optional(),
})
export type QueuedMessage = z.infer<typeof QueuedMessage>

export const Branch = z.object({
  id: z.string(),
  sessionId: z.string(),
  /** Unique in its session; for a branch with a worktree of its own, the git branch's name. */
  name: z.string(),
  label: z.string(),
  /** A `rewound` branch holds the turns that a rewind set aside. */
  kind: z.enum(['main', 'sub-agent', 'fork', 'rewound']),
  parentBranchId: z.string().nullable(),
  /** The commit it started from. A sub-agent's card follows this commit in its parent's chat. */
  baseId: z.string().nullable(),
  headId: z.string().nullable(),
  /** The commits that are reverted as seen from this branch. Another branch may have them in force. */
  revertedIds: z.array(z.string()),
  /** The branch that took its work, while its status is `merged`. */
  mergedInto: z.string().nullable(),
  /** Null while it has no worktree; its next turn makes one. */
  workspaceId: z.string().nullable(),
  status: z.enum(['idle', 'queued', 'running', 'waiting', 'done', 'failed', 'interrupted', 'merged', 'discarded']),
  /** What it waits for, such as a rate limit, or why it could not start. */
  statusText: z.string().nullable(),
  /** Null means the one in the settings. */
  model: z.string().nullable(),
  /** Left to the model where it is missing or null, or is one that the model lacks. */
  effort: Effort.nullish(),
  agent: z.string().nullable(),
  approve: ApproveMode.nullable(),
  /** Plan mode: its agent only reads, until the user accepts a plan. */
  planning: z.boolean().optional(),
  /** An Agent Client Protocol agent's mode, and those that it offers. */
  mode: z.string().nullable(),
  modes: z.array(z.object({ id: z.string(), name: z.string() })),
  /** By agent, what was chosen among its other options, such as `model`. */
  agentOptions: z.record(z.string(), z.record(z.string(), z.string())).optional(),
  /** Shared by the attempts of one Best of N. */
  groupId: z.string().nullable(),
  /** The first request and the latest reply. */
  task: z.string(),
  summary: z.string(),
  /** A sub-agent's or fork's changes since it started. */
  files: z.array(FileChange),
  usage: Usage,
  context: z.object({ tokens: z.number(), window: z.number() }).nullable(),
  queue: z.array(QueuedMessage),
  createdAt: z.number(),
})
export type Branch = z.infer<typeof Branch>

export const CommitKind = z.enum(['root', 'turn', 'revert', 'rewind', 'merge', 'compaction'])
export type CommitKind = z.infer<typeof CommitKind>

/** What the graph needs of a context commit. */
export const Node = z.object({
  id: z.string(),
  /** Order of creation. */
  sequence: z.number(),
  sessionId: z.string(),
  branchId: z.string(),
  /** The branch's name. */
  branch: z.string(),
  kind: CommitKind,
  parentIds: z.array(z.string()),
  status: z.enum(['running', 'done', 'failed', 'interrupted']),
  title: z.string(),
  /** `builtin`, an Agent Client Protocol agent's id, `command` for a shell command, or null for what is not a turn. */
  agent: z.string().nullable(),
  reverted: z.boolean(),
  /** Another agent took this turn outside Pleach, so it has no backups. */
  imported: z.boolean().optional(),
  fileCount: z.number(),
  createdAt: z.number(),
})
export type Node = z.infer<typeof Node>

const GitLines = z.array(z.string()).describe("The changes to git's own state, a line each, for people")

export const Commit = Node.extend({
  /** What the user typed; a command's starts with `!`. Empty when the turn carries on after a merge or a compaction. */
  prompt: z.string(),
  /** Its message was sent during the turn before, which gave way to it. */
  steers: z.boolean().optional(),
  /** What the model was given for the prompt's slash command. */
  expansion: z.string().optional(),
  images: z.array(Image),
  parts: z.array(Part),
  /** The final reply, a command's output, or what an operation did. */
  text: z.string(),
  error: z.string().nullable(),
  files: z.array(FileChange),
  git: GitLines,
  uncovered: z.array(Uncovered),
  usage: Usage,
  model: z.string().nullable(),
  /** The commit that a revert acted on, or that a rewind returned to. */
  targetId: z.string().nullable(),
  /** A merge's branches, with the context carried from each. */
  merged: z.array(z.object({ branchId: z.string(), label: z.string(), context: z.string() })),
  pinned: z.boolean(),
  /** Clean-up dropped its backups, so it cannot be reverted. */
  expired: z.boolean(),
  /** It may hold edits that are not the agent's, so the window previews its revert. */
  previewRevert: z.boolean(),
})
export type Commit = z.infer<typeof Commit>

export const TurnResult = z.object({
  id: z.string(),
  sessionId: z.string(),
  branch: z.string(),
  directory: z.string(),
  status: z.enum(['done', 'failed', 'interrupted']),
  text: z.string(),
  error: z.string().nullable(),
  files: z.array(FileChange),
  git: GitLines,
  uncovered: z.array(Uncovered),
  usage: Usage,
  /** How a sub-agent's automatic merge went. */
  merge: z
    .object({
      id: z.string().nullable(),
      status: z.enum(['applied', 'conflict', 'check-failed', 'failed']),
      text: z.string(),
    })
    .optional(),
})
export type TurnResult = z.infer<typeof TurnResult>

export const Outcome = z.object({
  /** The new context commit, or the operation where there is no commit. Null when nothing was written. */
  id: z.string().nullable(),
  parentIds: z.array(z.string()),
  /** `stale` answers a `plan` that no longer holds: nothing was written, and the rest is the new preview. */
  status: z.enum(['applied', 'preview', 'conflict', 'stale', 'check-failed']),
  /** Names what was planned, before any conflict was resolved. */
  plan: z.string(),
  text: z.string(),
  files: z.array(FileDiff),
  git: GitLines,
  conflicts: z.array(Conflict),
  unsure: z
    .array(z.string())
    .describe(
      'The paths that changed while a command ran, by whom is not known. Without a choice they are a `conflict`',
    ),
  stops: z.array(z.string()).describe('The commands that its turns left running, which it stops first'),
  /** Paths that were left alone, and why. */
  skipped: z.array(Uncovered),
  projectId: z.string(),
  /** What to give `operations.undo`, or after an undo `operations.redo`. */
  operationId: z.string().nullable(),
})
export type Outcome = z.infer<typeof Outcome>

export const OperationKind = z.enum([
  'turn',
  'revert',
  'rewind',
  'merge',
  'compaction',
  'worktree-remove',
  'worktree-reset',
  'discard',
  'reopen',
  'land',
])
export type OperationKind = z.infer<typeof OperationKind>

export const Operation = z.object({
  id: z.string(),
  projectId: z.string(),
  workspaceId: z.string(),
  sessionId: z.string().nullable(),
  commitId: z.string().nullable(),
  /** The branch that it changed, or that asked for it. */
  branchId: z.string().nullable(),
  kind: OperationKind,
  title: z.string(),
  undone: z.boolean(),
  /** A rewind took its commit off the branch, so it can be neither undone nor redone. */
  setAside: z.boolean(),
  expired: z.boolean(),
  createdAt: z.number(),
})
export type Operation = z.infer<typeof Operation>

export const Approval = z.object({
  id: z.string(),
  sessionId: z.string(),
  branchId: z.string(),
  commitId: z.string(),
  callId: z.string(),
  tool: z.string(),
  kind: z.enum(['edit', 'shell', 'secret', 'host', 'price', 'other', 'question', 'plan']),
  /** The answers that a `question` offers. Its `detail` is the question, and that of a `plan` the plan. */
  choices: z.array(z.string()).optional(),
  /** Several of them may be picked: the answer has one on each line. */
  multiple: z.boolean().optional(),
  /** For a `host`, the command that wants it. For `spawn_agent`, the agent's name. */
  title: z.string(),
  /** The whole command, patch or arguments; the file of a `secret`; the name of a `host`; the model of unknown `price`. */
  detail: z.string(),
  /** The model's reason for wanting to leave the sandbox. */
  outside: z.string().nullable(),
  /** Set for a command that asks only because no sandbox can start. */
  noSandbox: NoSandbox.nullable(),
  /** The rule that "always allow" would add to the project; null when none is safe. */
  rule: z.string().nullable(),
})
export type Approval = z.infer<typeof Approval>

export const InboxItem = z.object({
  id: z.string(),
  kind: z.enum(['approval', 'failed', 'finished']),
  projectId: z.string(),
  sessionId: z.string(),
  sessionTitle: z.string(),
  branchId: z.string(),
  /** Left out for the session's main branch. */
  branchLabel: z.string().optional(),
  text: z.string(),
  approval: Approval.nullable(),
  createdAt: z.number(),
})
export type InboxItem = z.infer<typeof InboxItem>

/** Two branches whose trial merge conflicts. */
export const Clash = z.object({ branchId: z.string(), otherBranchId: z.string(), paths: z.array(z.string()) })
export type Clash = z.infer<typeof Clash>
