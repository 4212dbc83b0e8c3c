import { z } from 'zod'
import { Project, ProjectCommands, ProjectSettings, Workspace, WorktreeProgress } from '../projects.ts'
import { call, done, nothing, ofProject } from './call.ts'

export const Opened = z.object({
  project: Project,
  workspace: Workspace,
  /** The opened folder, relative to the workspace's root; empty for the root. */
  subfolder: z.string(),
})
export type Opened = z.infer<typeof Opened>

export const AwaitingTrust = z.object({
  id: z.string().describe('A digest of the name and the text'),
  name: z.string().describe('The file or setting that holds it'),
  text: z.string(),
  before: z.string().nullable().describe('What was last trusted under that name'),
  worktree: z.string().nullable().describe("Null if the project's checkout has it"),
})
export type AwaitingTrust = z.infer<typeof AwaitingTrust>

export const projects = {
  list: call(
    'The open projects and their workspaces',
    nothing,
    z.object({
      projects: z.array(Project),
      workspaces: z.array(Workspace),
      progress: z.array(WorktreeProgress),
      missing: z.array(z.string()).describe('The ids of the projects whose folder is gone'),
    }),
  ),
  open: call('Open the project and workspace that hold a folder', z.object({ directory: z.string().min(1) }), Opened),
  createSample: call('Make and open a small project to try Pleach on', nothing, Opened),
  createScratch: call('Make and open the repository of a scratch session', nothing, Opened),
  relocate: call(
    'Follow a project whose folder was moved, with its sessions and worktrees',
    ofProject.extend({ directory: z.string().min(1) }),
    Project,
  ),
  close: call('Take a project off the list; nothing is deleted', ofProject, done),
  trust: call(
    "Allow or forbid commands from a project's own files",
    ofProject.extend({
      trusted: z.boolean(),
      shown: z.array(z.string()).optional().describe('The ids in `waiting` to trust; by default all that wait now'),
    }),
    Project,
  ),
  settings: call(
    "A project's settings, and the commands that its files would run once trusted",
    ofProject,
    z.object({
      settings: ProjectSettings,
      inForce: ProjectSettings.describe('With the commands of a trusted `.pleach.json`'),
      awaitingTrust: z.array(z.string()).describe('The texts of `waiting`'),
      waiting: z.array(AwaitingTrust),
      problem: z.string().nullable().describe("What is wrong with the project's own files"),
    }),
  ),
  saveSettings: call("Replace a project's settings", ofProject.extend({ settings: ProjectSettings }), done),
  proposeCommands: call("The commands that a project's own files suggest; empty for none", ofProject, ProjectCommands),
  refs: call('The branches and tags that a worktree can start from', ofProject, z.array(z.string())),
}
