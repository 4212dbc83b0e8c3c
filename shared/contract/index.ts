import type { ContractRouterClient } from '@orpc/contract'
import { agents } from './agents.ts'
import { checks } from './checks.ts'
import { commits, review } from './commits.ts'
import { conversations } from './conversations.ts'
import { host, settings, storage } from './host.ts'
import { mcp } from './mcp.ts'
import { models, processes } from './models.ts'
import { operations } from './operations.ts'
import { projects } from './projects.ts'
import { servers } from './servers.ts'
import { branches, inbox, sessions } from './sessions.ts'
import { setup } from './setup.ts'
import { ship } from './ship.ts'
import { terminals } from './terminals.ts'
import { turns } from './turns.ts'
import { worktrees } from './worktrees.ts'

/** Every call that the window, the command line and HTTP can make. */
export const contract = {
  agents,
  branches,
  checks,
  commits,
  conversations,
  host,
  inbox,
  mcp,
  models,
  operations,
  processes,
  projects,
  review,
  servers,
  sessions,
  settings,
  setup,
  ship,
  storage,
  terminals,
  turns,
  worktrees,
}

export type Api = ContractRouterClient<typeof contract>
