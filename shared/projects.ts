import { z } from 'zod'
import { hostRuleAdvice, hostRuleForm } from './host-rule.ts'

export const Project = z.object({
  id: z.string(),
  name: z.string(),
  /** The primary checkout, the opened folder, or a bare repository's own folder. */
  directory: z.string(),
  kind: z.enum(['git', 'folder', 'scratch']),
  trusted: z.boolean(),
})
export type Project = z.infer<typeof Project>

export const Workspace = z.object({
  id: z.string(),
  projectId: z.string(),
  kind: z.enum(['local', 'worktree']),
  name: z.string(),
  directory: z.string(),
  /** The git branch; null when detached or without git. */
  branch: z.string().nullable(),
  status: z.enum(['creating', 'ready', 'failed', 'removing', 'removed']),
  /** Why it failed, or a warning from its set-up. */
  message: z.string().nullable(),
  /** The first port of its range, in `PLEACH_PORT`. */
  port: z.number(),
  setup: z.enum(['none', 'untrusted', 'running', 'done', 'failed', 'stopped']),
  runCommandActive: z.boolean(),
  /** The run command ended by itself, and badly. Its log says how. */
  runCommandFailed: z.boolean(),
})
export type Workspace = z.infer<typeof Workspace>

/** Long work on a worktree that is under way. */
export const WorktreeProgress = z.object({
  workspaceId: z.string(),
  action: z.enum(['create', 'setup', 'reset', 'remove', 'restore', 'write']),
  /** The present step, for people. */
  text: z.string(),
  cancellable: z.boolean(),
})
export type WorktreeProgress = z.infer<typeof WorktreeProgress>

/** An install that a change of lock files calls for. */
export const InstallOffer = z.object({
  lockFiles: z.array(z.string()),
  command: z.string(),
  failure: z.string().nullable().describe('How the last try failed'),
})
export type InstallOffer = z.infer<typeof InstallOffer>

export const ProjectCommands = z.object({ startCommand: z.string(), runCommand: z.string(), checkCommand: z.string() })
export type ProjectCommands = z.infer<typeof ProjectCommands>

export const ProjectSettings = z.object({
  startCommand: z.string().default(''),
  runCommand: z.string().default(''),
  checkCommand: z.string().default(''),
  newSessionsInWorktree: z.boolean().default(false),
  /** Shell commands, by their leading words, and MCP tools that run without asking. */
  allow: z.array(z.string()).default([]),
  /** What commands in the sandbox may reach, beside the package registries. */
  hosts: z.array(z.string().regex(hostRuleForm, hostRuleAdvice)).default([]),
})
export type ProjectSettings = z.infer<typeof ProjectSettings>

/** What trust is given to: a command, an MCP server or a script in a project's files, and where it stands. */
export interface NamedText {
  readonly name: string
  readonly text: string
}

export function isAmong(texts: readonly NamedText[], { name, text }: NamedText): boolean {
  return texts.some((each) => each.name === name && each.text === text)
}
