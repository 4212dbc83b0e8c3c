import { z } from 'zod'
import { FileChange } from '../files.ts'
import { call, ofWorkspace } from './call.ts'

export const ShipStatus = z.object({
  branch: z.string().nullable(),
  /** The branch that this one would land on. */
  base: z.string().nullable(),
  ahead: z.number(),
  behind: z.number(),
  remote: z.string().nullable(),
  unpushed: z.number(),
  files: z.array(FileChange),
  /** A merge waits for its commit, or to be aborted. */
  merging: z.boolean(),
  conflicts: z.array(z.string()),
  /** While merging, the commit holds these whether they are chosen or not. */
  staged: z.array(z.string()),
  canOpenPullRequest: z.boolean(),
})
export type ShipStatus = z.infer<typeof ShipStatus>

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
    ofWorkspace.extend({
      files: z.array(z.string()).describe('May be empty only to conclude a merge'),
      message: z.string().trim().min(1),
    }),
    report,
  ),
  update: call('Bring the base branch into a worktree', ofWorkspace, report),
  abortUpdate: call('Give up an update that has conflicts', ofWorkspace, report),
  land: call(
    "Land a worktree's branch on its base",
    ofWorkspace.extend({ method: z.enum(['merge', 'squash']) }),
    report,
  ),
  push: call("Push a workspace's branch", ofWorkspace, report),
  openPullRequest: call(
    'Open a pull request through `gh`',
    ofWorkspace.extend({ title: z.string().min(1), body: z.string() }),
    z.object({ url: z.string(), existed: z.boolean().describe('The branch had one already, which is left as it is') }),
  ),
}
