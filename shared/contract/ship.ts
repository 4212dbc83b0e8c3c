import { z } from 'zod'
import { FileChange } from '../files.ts'
import { call, ofWorkspace } from './call.ts'

/** Where the branch and its base were. Sent back, it has a call refused if they have moved since. */
export const Shown = z.object({ branch: z.string(), base: z.string() })
export type Shown = z.infer<typeof Shown>

/** A path that waits for a choice, and whether each side has a file there. */
export const ShipConflict = z.object({ path: z.string(), ours: z.boolean(), theirs: z.boolean() })
export type ShipConflict = z.infer<typeof ShipConflict>

/** A side wins only where the two conflict. `edited` is the file as it is on disk. */
export const ShipChoice = z.enum(['ours', 'theirs', 'edited'])
export type ShipChoice = z.infer<typeof ShipChoice>

export const ShipStatus = z.object({
  branch: z.string().nullable(),
  /** The branch that this one would land on. */
  base: z.string().nullable(),
  ahead: z.number(),
  behind: z.number(),
  shown: Shown,
  /** The branch that a push sends: this one, or its base once it has landed. */
  pushes: z.string().nullable(),
  remote: z.string().nullable(),
  unpushed: z.number(),
  files: z.array(FileChange),
  /** A merge waits for its commit, or to be aborted. */
  merging: z.boolean(),
  /** The branch that is being merged in: `theirs`. */
  mergingFrom: z.string().nullable(),
  conflicts: z.array(ShipConflict),
  /** While merging, the commit holds these whether they are chosen or not. */
  staged: z.array(z.string()),
  canOpenPullRequest: z.boolean(),
  /** Says which of the project's own hooks and filters wait for trust. */
  untrusted: z.string().nullable(),
})
export type ShipStatus = z.infer<typeof ShipStatus>

export const MergedCommits = z.object({
  /** Names what the commits hold. */
  plan: z.string(),
  commits: z.array(
    z.object({
      id: z.string(),
      /** The merged branch's. */
      label: z.string(),
      /** Not the branch's own changes, but the uncommitted work that they cannot be parted from. */
      isGroundwork: z.boolean(),
      message: z.string(),
      files: z.array(FileChange),
    }),
  ),
})
export type MergedCommits = z.infer<typeof MergedCommits>

const asShown = ofWorkspace.extend({ shown: Shown.optional().describe('From `ship.status`') })
const report = z.object({ text: z.string() })

export const ship = {
  status: call("A workspace's uncommitted files and its place among the branches", ofWorkspace, ShipStatus),
  suggestMessage: call(
    'A commit message for some files',
    ofWorkspace.extend({ files: z.array(z.string()) }),
    z.string(),
  ),
  commit: call(
    "Commit files under the user's own identity, hooks and signing",
    asShown.extend({
      files: z.array(z.string()).describe('May be empty only to conclude a merge'),
      message: z.string().trim().min(1),
      choices: z
        .array(z.object({ path: z.string(), choice: ShipChoice }))
        .default([])
        .describe('One for each conflict'),
    }),
    report,
  ),
  mergedCommits: call('One git commit for each merged branch whose work is uncommitted', ofWorkspace, MergedCommits),
  commitMerged: call(
    'Make those commits, and leave all else uncommitted',
    asShown.extend({
      plan: z.string().describe('From `ship.mergedCommits`'),
      messages: z.array(z.string().trim().min(1)).describe('One for each commit, in order'),
    }),
    report,
  ),
  update: call('Bring the base branch into a worktree', asShown, report),
  abortUpdate: call('Give up an update that has conflicts', ofWorkspace, report),
  land: call(
    "Land a worktree's branch on its base",
    asShown.extend({ method: z.enum(['merge', 'squash']) }),
    report.extend({ operationId: z.string() }),
  ),
  push: call("Push a workspace's branch, or its base once it has landed", asShown, report),
  rename: call("Rename a workspace's branch", asShown.extend({ name: z.string().trim().min(1) }), report),
  openPullRequest: call(
    'Open a pull request through `gh`',
    asShown.extend({ title: z.string().min(1), body: z.string() }),
    z.object({ url: z.string(), existed: z.boolean().describe('The branch had one already, which is left as it is') }),
  ),
}
