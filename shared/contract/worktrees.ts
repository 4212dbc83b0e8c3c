import { z } from 'zod'
import { FileChange } from '../files.ts'
import { InstallOffer, Workspace } from '../projects.ts'
import { call, callerEnvironment, done, ofProject, ofWorkspace } from './call.ts'

const target = z.object({
  directory: z.string().min(1).describe('The worktree'),
  askedFrom: z.string().describe('The workspace whose `undo` takes this back'),
})
const undoable = z.object({ operationId: z.string() })

export const WorktreeContents = z.object({
  uncommitted: z.array(FileChange),
  unmerged: z.array(z.object({ id: z.string(), subject: z.string() })),
  bytes: z.number(),
  locked: z.boolean(),
  base: z.string().nullable().describe('The branch that a reset goes to'),
})
export type WorktreeContents = z.infer<typeof WorktreeContents>

export const worktrees = {
  create: call(
    'Create a worktree',
    ofProject.extend({
      name: z.string().max(200).optional(),
      base: z.string().optional(),
      startCommand: z.string().optional(),
      wait: z.boolean().default(false).describe('Answer once the files are there and the start command has ended'),
      env: callerEnvironment,
    }),
    Workspace,
  ),
  list: call("A project's worktrees", ofProject, z.array(Workspace)),
  inspect: call('What removing or resetting a worktree would take', ofWorkspace, WorktreeContents),
  remove: call('Save a worktree, then remove it', target, undoable),
  reset: call(
    'Save a worktree, then reset it to the branch that it was started from',
    target.extend({
      wait: z.boolean().default(false).describe('Answer once the start command has ended'),
      env: callerEnvironment,
    }),
    undoable,
  ),
  cancel: call(
    "Cancel a worktree's creation, set-up, reset or removal; false if none is under way, or it is finishing",
    ofWorkspace,
    z.boolean(),
  ),
  retrySetup: call(
    "Run a worktree's start commands again, outside the sandbox",
    ofWorkspace.extend({ startCommand: z.string().optional().describe("Replaces the worktree's own start command") }),
    done,
  ),
  installOffer: call('The install that changed lock files call for, if any', ofWorkspace, InstallOffer.nullable()),
  install: call(
    'Start the install that is on offer; its output goes to the set-up log',
    ofWorkspace.extend({ command: z.string().describe('As it was offered'), env: callerEnvironment }),
    done,
  ),
  declineInstall: call('Withdraw the offer to install', ofWorkspace, done),
  startRun: call("Start the project's run command in a workspace", ofWorkspace, done),
  stopRun: call('Stop the run command', ofWorkspace, done),
  log: call(
    'The output of the start and run commands',
    ofWorkspace,
    z.object({
      setup: z.string(),
      run: z.string(),
      startCommand: z.string().nullable().describe("The worktree's own; null where Pleach did not make the workspace"),
    }),
  ),
}
