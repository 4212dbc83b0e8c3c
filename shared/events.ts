import { z } from 'zod'
import { CheckStatus } from './checks.ts'
import { Part } from './messages.ts'
import { Project, Workspace, WorktreeProgress } from './projects.ts'
import { Branch, Clash, Commit, InboxItem, Session } from './sessions.ts'

const ofWorkspace = { workspaceId: z.string() }
const ofWorktree = { ...ofWorkspace, name: z.string(), directory: z.string() }
const ofPart = { sessionId: z.string(), branchId: z.string(), commitId: z.string(), index: z.number() }

export const eventSchemas = {
  /** The first event of every stream. With `resumed` false, events were missed and a client reads everything again. */
  connected: z.object({ resumed: z.boolean() }),
  /** A failure in background work, which no call could report. */
  problem: z.object({ message: z.string() }),
  'settings.changed': z.object({}),
  /** `host.sandbox` has another answer. */
  'sandbox.changed': z.object({}),
  'project.changed': z.object({ project: Project }),
  'project.closed': z.object({ projectId: z.string() }),
  'workspace.changed': z.object({ workspace: Workspace }),
  /** Null once the work has ended. */
  'workspace.progress': z.object({ ...ofWorkspace, progress: WorktreeProgress.nullable() }),
  'workspace.log': z.object({ ...ofWorkspace, source: z.enum(['setup', 'run']), text: z.string() }),
  'worktree.ready': z.object({ ...ofWorktree, branch: z.string() }),
  'worktree.failed': z.object({ ...ofWorktree, message: z.string() }),
  'session.changed': z.object({ session: Session }),
  'session.deleted': z.object({ sessionId: z.string() }),
  'branch.changed': z.object({ branch: Branch }),
  'branch.deleted': z.object({ sessionId: z.string(), branchId: z.string() }),
  /** A queued message will not be sent, and waits in `branches.draft`. */
  'message.returned': z.object({ branchId: z.string() }),
  /** A `bare` commit has empty `parts` and `images`, which are as earlier events left them. See `changesOnly`. */
  'commit.changed': z.object({ commit: Commit, bare: z.boolean().optional() }),
  'part.changed': z.object({ ...ofPart, part: Part }),
  /** `offset` is the length of the part's text before `text`, so that a repeat can be told from news. */
  'part.appended': z.object({ ...ofPart, offset: z.number(), text: z.string() }),
  'operations.changed': z.object({}),
  'inbox.changed': z.object({ items: z.array(InboxItem) }),
  'forecast.changed': z.object({ sessionId: z.string(), clashes: z.array(Clash) }),
  /** Null for a check that was stopped. */
  'check.changed': z.object({ id: z.string(), status: CheckStatus.nullable() }),
  /** `checks.list` has them. */
  'breakages.changed': z.object({ sessionId: z.string() }),
  'bisect.progress': z.object({ branchId: z.string(), text: z.string() }),
  /** A clean-up has `done` of its `total` steps behind it, and `text` names the next. */
  'storage.progress': z.object({ text: z.string(), done: z.number(), total: z.number() }),
  /** One of the workspace's MCP servers has another state, or other tools. */
  'mcp.changed': z.object(ofWorkspace),
  /** `agents.offer` has another answer. */
  'offer.changed': z.object({ branchId: z.string() }),
  'processes.changed': z.object({}),
}

export type EventType = keyof typeof eventSchemas
export type EventProperties<Type extends EventType> = z.infer<(typeof eventSchemas)[Type]>

export type PleachEvent = {
  [Type in EventType]: { sequence: number; projectId: string | null; type: Type; properties: EventProperties<Type> }
}[EventType]
