import { z } from 'zod'
import { CheckResult } from '../checks.ts'
import { Image } from '../messages.ts'
import { Project } from '../projects.ts'
import { Branch, Clash, Commit, InboxItem, Node, Session } from '../sessions.ts'
import { ApproveMode, Effort } from '../settings.ts'
import { byId, call, done, nothing, ofBranch, ofSession, ofWorkspace } from './call.ts'
import { CheckOptions } from './checks.ts'

export const SessionDetail = z.object({ session: Session, branches: z.array(Branch), clashes: z.array(Clash) })
export type SessionDetail = z.infer<typeof SessionDetail>

export const sessions = {
  list: call('The sessions of every open project, latest first', nothing, z.array(Session)),
  create: call(
    'Start a session',
    ofWorkspace.extend({
      subfolder: z.string().default(''),
      inWorktree: z.boolean().optional().describe("In a new worktree; by default as the project's settings say"),
    }),
    Session,
  ),
  locate: call(
    'The session and branch that a command in a folder acts on; a session is started where there is none',
    z.object({ directory: z.string().min(1), sessionId: z.string().optional(), fresh: z.boolean().default(false) }),
    z.object({ session: Session, branch: Branch, workspaceId: z.string(), subfolder: z.string() }),
  ),
  get: call('A session and its branches', ofSession, SessionDetail),
  graph: call("A session's context commits, oldest first", ofSession, z.array(Node)),
  update: call(
    'Rename, pin or archive a session',
    ofSession.extend({
      title: z.string().trim().min(1).max(200).optional(),
      pinned: z.boolean().optional(),
      archived: z.boolean().optional(),
    }),
    Session,
  ),
  delete: call("Delete a session's conversation; files and worktrees stay", ofSession, done),
  export: call(
    'A session as Markdown or JSON',
    ofSession.extend({ format: z.enum(['markdown', 'json']) }),
    z.object({ fileName: z.string(), text: z.string() }),
  ),
  search: call(
    'Search every conversation',
    z.object({ query: z.string().max(500) }),
    z.array(
      z.object({
        sessionId: z.string(),
        project: Project.describe('It may be closed; `projects.open` brings it back'),
        sessionTitle: z.string(),
        branchId: z.string(),
        commitId: z.string(),
        excerpt: z.string(),
      }),
    ),
  ),
}

const UnsentMessage = z.object({ id: z.string(), text: z.string(), images: z.array(Image) })
export type UnsentMessage = z.infer<typeof UnsentMessage>

/** The host never adds to the text itself, as a window may be saving its own at that moment. */
const Draft = UnsentMessage.omit({ id: true }).extend({
  returned: z
    .array(UnsentMessage)
    .describe('Messages that were not sent, each apart from the draft and from the others'),
})
export type Draft = z.infer<typeof Draft>

const DraftChange = z.object({
  text: z.string(),
  images: z.array(Image).optional().describe('By default they stay as they are'),
  taken: z.array(z.string()).default([]).describe('The ids of returned messages that no longer wait beside the draft'),
  returned: z.array(UnsentMessage).default([]).describe('More messages to keep beside the draft, under new ids'),
})
export type DraftChange = z.infer<typeof DraftChange>

const undoable = z.object({ operationId: z.string().nullable() })

const WorktreeOwner = Branch.pick({ id: true, sessionId: true, kind: true, label: true, workspaceId: true })
export type WorktreeOwner = z.infer<typeof WorktreeOwner>

export const branches = {
  withWorktrees: call('The sub-agents and forks that have a worktree now', nothing, z.array(WorktreeOwner)),
  transcript: call(
    "A page of a branch's chat, oldest first",
    ofBranch.extend({
      before: z.string().optional().describe('The oldest commit of the page that follows'),
      limit: z.int().min(1).max(1000).default(50),
    }),
    z.object({ commits: z.array(Commit), more: z.boolean() }),
  ),
  configure: call(
    "Set a branch's model, reasoning effort, agent, approvals or mode",
    ofBranch.extend({
      model: z.string().nullable().optional(),
      effort: Effort.nullable().optional(),
      agent: z.string().nullable().optional(),
      approve: ApproveMode.nullable().optional(),
      mode: z.string().nullable().optional(),
      options: z
        .record(z.string(), z.string())
        .optional()
        .describe("Choices among another agent's options in `agents.offer`, such as `model` and `effort`"),
      planning: z.boolean().optional().describe('Plan mode, for the built-in agent'),
    }),
    Branch,
  ),
  fork: call(
    "Start a branch with a commit's files and conversation",
    z.object({
      commitId: z.string(),
      branchId: z.string().optional().describe("The branch to fork; by default the commit's own"),
      label: z.string().max(100).optional(),
    }),
    z.object({ branchId: z.string(), branch: z.string(), directory: z.string() }),
  ),
  discard: call("Save and remove a branch's worktree; the branch stays mergeable", ofBranch, undoable),
  keep: call('Discard the other attempts of a Best of N, as one operation', ofBranch, undoable),
  restore: call('Bring back a discarded branch and its worktree', ofBranch, undoable),
  check: call(
    "Run the project's check, or a command, on a branch's present files",
    ofBranch.extend(CheckOptions.shape),
    CheckResult,
  ),
  compact: call("Replace a branch's history, for the model, with a summary", ofBranch, Commit),
  draft: call("A branch's unsent message", ofBranch, Draft),
  saveDraft: call("Keep a branch's unsent message", ofBranch.extend(DraftChange.shape), done),
}

export const inbox = {
  list: call('The approvals, failures and finished work of every project', nothing, z.array(InboxItem)),
  answer: call(
    'Answer an approval, or accept or decline a plan',
    byId.extend({
      decision: z.enum(['allow', 'always', 'deny']),
      reason: z.string().trim().max(10_000).optional().describe('With `deny`, what to tell the model'),
    }),
    done,
  ),
  reply: call("Answer a model's question", byId.extend({ text: z.string().trim().min(1).max(100_000) }), done),
  dismiss: call('Mark failures and finished work as seen', z.object({ ids: z.array(z.string()) }), done),
}
