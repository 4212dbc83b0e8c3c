import { z } from 'zod'
import { CheckResult } from '../checks.ts'
import { FileContent, FileDiff, Hunk } from '../files.ts'
import { ContextMessage } from '../messages.ts'
import { ReviewDraft } from '../review-drafts.ts'
import { Commit } from '../sessions.ts'
import { byId, call, done, nothing, ofBranch, ofProject, ofWorkspace } from './call.ts'
import { CheckOptions } from './checks.ts'

export const ModelInput = z.object({
  /** False for an Agent Client Protocol agent, which keeps its own context. */
  inspectable: z.boolean(),
  system: z.string(),
  tools: z.array(z.object({ name: z.string(), description: z.string(), inputSchema: z.unknown() })),
  messages: z.array(z.object({ commitId: z.string(), message: ContextMessage, estimatedTokens: z.number() })),
  estimatedTokens: z.number(),
  /** The provider's count for the turn's last request and reply. */
  reportedTokens: z.number().nullable(),
})
export type ModelInput = z.infer<typeof ModelInput>

export const commits = {
  check: call(
    "Run the project's check, or a command, on a commit's files",
    byId.extend(CheckOptions.shape),
    CheckResult,
  ),
  get: call('A context commit, by its id or a unique start of it', byId, Commit),
  context: call("The model's input at a commit", byId, ModelInput),
  pin: call('Keep a turn word for word through compaction', byId.extend({ pinned: z.boolean() }), done),
}

export const DiffScope = z.discriminatedUnion('type', [
  z.object({ type: z.literal('commit'), id: z.string() }),
  z.object({ type: z.literal('branch'), branchId: z.string() }),
  z.object({ type: z.literal('compare'), fromId: z.string(), toId: z.string() }),
  z.object({ type: z.literal('uncommitted'), workspaceId: z.string() }),
])
export type DiffScope = z.infer<typeof DiffScope>

const blobId = z.string().regex(/^[0-9a-f]{40}$/)

export const BlameInput = z.object({
  path: z.string().min(1).describe("From the workspace's root, with forward slashes"),
  branchId: z.string().optional().describe('The file as this branch has it now'),
  commitId: z.string().optional().describe('The file as this commit left it'),
  projectId: z.string().optional().describe('With `blob`, where there is neither branch nor commit'),
  blob: blobId.optional().describe('Another version of the file, such as a side of a diff'),
})
export type BlameInput = z.infer<typeof BlameInput>

export const BlamedTurn = Commit.pick({
  id: true,
  sessionId: true,
  branchId: true,
  title: true,
  createdAt: true,
}).extend({
  branch: z.string().describe("The branch's label"),
  prompt: z.string().describe('Its first 2,000 characters'),
})
export type BlamedTurn = z.infer<typeof BlamedTurn>

export const Blame = z.object({
  lines: z.array(
    z.object({
      line: z.number(),
      id: z.string().nullable().describe('Null for a line that no turn in force wrote'),
      text: z.string(),
    }),
  ),
  turns: z.array(BlamedTurn),
})
export type Blame = z.infer<typeof Blame>

export const review = {
  diff: call(
    'The files that differ',
    z.object({ scope: DiffScope }),
    z.object({ projectId: z.string(), files: z.array(FileDiff) }),
  ),
  patch: call("A commit's changes as a unified diff", byId, z.string()),
  content: call("A blob of the project's store", ofProject.extend({ blob: blobId }), FileContent),
  textDiff: call(
    'The hunks of a unified diff between the texts of two blobs; null is a missing file',
    ofProject.extend({ before: blobId.nullable(), after: blobId.nullable() }),
    z.string(),
  ),
  hunks: call(
    "The hunks of one of a commit's files, as `operations.revert` numbers them",
    byId.extend({ path: z.string() }),
    z.array(Hunk),
  ),
  changesSince: call(
    'A file as a branch has it now, and the hunks that lead there from a blob; null is a missing file',
    ofBranch.extend({ path: z.string(), blob: blobId.nullable() }),
    z.object({ blob: z.string().nullable(), hunks: z.array(Hunk) }),
  ),
  blame: call(
    'The commit that wrote a line of a blob, or null where no turn did',
    ofProject.extend({
      path: z.string(),
      blob: blobId,
      line: z.int().positive(),
      fromId: z
        .string()
        .optional()
        .describe('The commit on show; where several turns wrote the same line, its ancestors win'),
    }),
    z.object({ sessionId: z.string(), branchId: z.string(), commitId: z.string() }).nullable(),
  ),
  blameFile: call('The turn that wrote each line of a file', BlameInput, Blame),
  drafts: call('Unsent line comments, and edits in previews that are not yet applied', nothing, z.array(ReviewDraft)),
  saveDraft: call('Keep a draft, in place of any with its id', z.object({ draft: ReviewDraft }), done),
  dropDraft: call('Forget a draft', byId, done),
  findFiles: call(
    "A workspace's paths that match, for `@file` mentions",
    ofWorkspace.extend({ query: z.string() }),
    z.array(z.string()),
  ),
}
