import type { Settings } from '../../shared/settings.ts'
import type { LanguageServers } from '../agents/lsp/servers.ts'
import type { McpServers } from '../agents/mcp/servers.ts'
import type { Agents } from '../agents/supervisor/agents.ts'
import type { Checks } from '../checks/checks.ts'
import type { Outlook } from '../checks/outlook.ts'
import type { Db } from '../db/database.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import type { BranchLocks } from '../graph/branch-locks.ts'
import type { Forecasts } from '../graph/forecast.ts'
import type { Operations } from '../operations/run.ts'
import type { Sandboxes } from '../sandbox/sandboxes.ts'
import type { Background } from '../system/background.ts'
import type { Environment } from '../system/environment.ts'
import type { Events } from '../system/events.ts'
import type { Home } from '../system/home.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import type { Approvals } from './approvals.ts'

/** What turns are built on. Each function names its share. */
export interface TurnNeeds {
  readonly db: Db
  readonly home: Home
  readonly events: Events
  readonly agents: Agents
  readonly languageServers: LanguageServers
  readonly mcpServers: McpServers
  readonly workspaces: Workspaces
  readonly locks: BranchLocks
  readonly files: BranchFiles
  readonly operations: Operations
  readonly approvals: Approvals
  readonly sandboxes: Sandboxes
  readonly forecasts: Forecasts
  readonly checks: Checks
  readonly outlook: Outlook
  readonly environment: Environment
  readonly background: Background
  /** Aborts when the host leaves. */
  readonly leaving: AbortSignal
  settings(): Settings
}

export type Uses<Name extends keyof TurnNeeds> = Pick<TurnNeeds, Name>
