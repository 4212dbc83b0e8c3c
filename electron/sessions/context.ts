import type { Agents } from '../agents/supervisor/agents.ts'
import type { BaseContext } from '../db/base-context.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'
import type { WorktreeState } from '../workspaces/state.ts'
import type { LiveSessions } from './live.ts'

export interface SessionsContext extends BaseContext {
  readonly snapshots: Snapshots
  readonly agents: Agents
  readonly worktrees: WorktreeState
  readonly live: LiveSessions
}
