import { z } from 'zod'
import { CheckResult, CheckState } from '../checks.ts'
import { FileDiff, Resolution, Resolutions } from '../files.ts'
import { Operation, Outcome } from '../sessions.ts'
import { call, callerEnvironment, ofProject } from './call.ts'

export const PlanOptions = Resolutions.extend({
  unsure: z
    .enum(['take', 'keep'])
    .optional()
    .describe("Take back the changes that may be the user's, which the outcome lists as `unsure`, or keep them"),
  keep: z.array(z.string()).optional().describe('The `unsure` paths, or their folders, to keep even with `take`'),
  dryRun: z.boolean().default(false),
  plan: z
    .string()
    .optional()
    .describe("A preview's `plan`. If the plan has changed since, nothing is written and the status is `stale`"),
  stopRunning: z
    .boolean()
    .default(false)
    .describe('Stop a running turn that is in the way; otherwise it is a BusyError'),
})
export type PlanOptions = z.infer<typeof PlanOptions>

const askedFrom = z
  .string()
  .optional()
  .describe('The workspace whose `undo` takes this back; by default the one that changes')

const branchId = z
  .string()
  .optional()
  .describe("The branch to change. By default that of `askedFrom` if it holds the commit, or else the commit's own")

export const RevertInput = PlanOptions.extend({
  id: z.string(),
  branchId,
  files: z.array(z.string()).optional(),
  hunk: z.object({ path: z.string(), index: z.int().nonnegative() }).optional(),
  askedFrom,
})
export type RevertInput = z.infer<typeof RevertInput>

export const RevertFileInput = PlanOptions.extend({
  branchId: z.string(),
  path: z.string().min(1),
  blob: z
    .string()
    .nullable()
    .describe('The file as it was shown, null if missing. If it has changed since, nothing is written'),
  renamedFrom: z.string().optional().describe('The name that it had at the start, under which it comes back'),
  hunk: z
    .int()
    .nonnegative()
    .optional()
    .describe("One of `review.changesSince`'s, from the file at the branch's start"),
})
export type RevertFileInput = z.infer<typeof RevertFileInput>

export const RestoreInput = PlanOptions.extend({ id: z.string(), branchId, askedFrom })
export type RestoreInput = z.infer<typeof RestoreInput>

export const RewindInput = PlanOptions.extend({
  id: z.string().describe('The commit to return to; to edit or retry a message, its first parent'),
  branchId,
  only: z.enum(['files', 'conversation']).optional(),
  askedFrom,
})
export type RewindInput = z.infer<typeof RewindInput>

export const MergeInput = PlanOptions.extend({
  into: z.string().describe("The target branch's id"),
  branches: z.array(z.string()).min(1).describe("Ids, names or labels, in the target's session"),
  only: z.enum(['files', 'context']).optional(),
  context: z
    .record(z.string(), z.string())
    .optional()
    .describe('The context to carry, by branch id, where the user edited it'),
  withIgnored: z
    .array(z.string())
    .optional()
    .describe('The ignored files to bring too, or their folders; `.` is all. The others are listed in `skipped`'),
  check: z.boolean().optional().describe("Write only if the merged files pass the project's check"),
  model: z.string().optional(),
  env: callerEnvironment,
  askedFrom,
})
export type MergeInput = z.infer<typeof MergeInput>

/** What a merged branch did to a file that git ignores. */
export const IgnoredFile = FileDiff.extend({ branchId: z.string(), brought: z.boolean() })
export type IgnoredFile = z.infer<typeof IgnoredFile>

export const MergeOutcome = Outcome.extend({
  check: CheckState.optional().describe('Of the merged files'),
  ignored: z.array(IgnoredFile),
  carried: z.array(z.object({ branchId: z.string(), label: z.string(), context: z.string() })),
})
export type MergeOutcome = z.infer<typeof MergeOutcome>

export const RegenerateInput = MergeInput.extend({ path: z.string().describe('A conflict that has `regenerateWith`') })
export type RegenerateInput = z.infer<typeof RegenerateInput>

export const Regenerated = z.object({
  command: z.string(),
  output: z.string(),
  blob: z.string().nullable().describe('The new file, to give as the resolution; null if the tool failed'),
})
export type Regenerated = z.infer<typeof Regenerated>

export const UndoInput = PlanOptions.extend({
  workspaceId: z.string().optional().describe('The workspace that asks; needed unless `branchId` or `id` is given'),
  branchId: z.string().optional().describe('The branch that asks, to which the choice of operation is limited'),
  id: z.string().optional().describe('An operation, or its commit; by default the latest asked for from the workspace'),
})
export type UndoInput = z.infer<typeof UndoInput>

export const operations = {
  list: call(
    "A project's undo log, newest first",
    ofProject.extend({ limit: z.int().min(1).max(10_000).default(200) }),
    z.array(Operation),
  ),
  revert: call("Take back a commit's changes, or one file or hunk of them", RevertInput, Outcome),
  revertFile: call("Take a file, or one hunk of it, back to its branch's start", RevertFileInput, Outcome),
  restore: call('Bring back a reverted commit', RestoreInput, Outcome),
  rewind: call('Return to a commit; later turns stay as a branch', RewindInput, Outcome.extend({ prompt: z.string() })),
  merge: call('Merge the files and context of branches into another', MergeInput, MergeOutcome),
  checkMerge: call(
    "Run the project's check command on a merge's result, in a scratch worktree",
    MergeInput.extend({ again: z.boolean().default(false) }),
    CheckResult,
  ),
  resolveWithAgent: call(
    "Have an agent resolve a merge's conflicts in a worktree of its own",
    MergeInput,
    z.object({ branchId: z.string(), text: z.string(), resolutions: z.record(z.string(), Resolution) }),
  ),
  regenerateLockFile: call(
    "Have a conflicting lock file's own tool write it anew for a merge's result, in a scratch worktree",
    RegenerateInput,
    Regenerated,
  ),
  undo: call('Undo an operation', UndoInput, Outcome),
  redo: call('Redo an undone operation', UndoInput, Outcome),
}
