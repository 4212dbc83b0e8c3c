import { mkdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { tracingTo } from '../../git/state/authorship.ts'
import { launchAside } from '../../processes/launch-aside.ts'
import { ownedByHost } from '../../processes/owner.ts'
import { launchThrough } from '../../processes/route.ts'
import type { Sandboxes } from '../../sandbox/sandboxes.ts'
import type { Variables } from '../../system/environment.ts'
import type { Home } from '../../system/home.ts'
import { statsBehind } from '../../system/stats.ts'
import { expandHome, homeOf } from '../../system/user-home.ts'
import { withoutProviderKeys } from '../providers/key-variables.ts'
import { awaitsConsent, consentFor } from './agents-work.ts'
import { targetOf, type Usable } from './definitions.ts'
import type { LocalServer, McpServer } from './entry.ts'
import { withoutProjectCode, type KeptOut } from './keeping-out.ts'
import type { ServerProcess } from './stdio.ts'

export interface ProcessNeeds {
  readonly db: Db
  readonly home: Home
  readonly sandboxes: Sandboxes
}

/** One server, as it starts in one workspace. */
export interface ServerPlan {
  readonly record: WorkspaceRecord
  readonly definition: Usable
  readonly server: McpServer
  readonly env: Variables
  readonly keptOut: KeptOut | null
}

/** The name under which the monitor knows a workspace's servers. */
export const residentOf = ({ id }: WorkspaceRecord): string => `mcp ${id}`
/** Where git notes the commands of a workspace's servers. */
export const traceOf = (home: Home, record: WorkspaceRecord): string => join(home.outputs, `mcp-${record.id}.trace`)

/** The filesystem server drops the folders that it was given for any root that it is told of. */
export function rootFor({ record: { directory }, server, env }: ServerPlan): string | null {
  if (server.type !== 'stdio') return null
  const named = server.args
    .filter((arg) => /^[^\0]{1,1000}$/.test(arg))
    .map((arg) => resolve(server.cwd ?? directory, expandHome(arg, homeOf(env))))
  // By "." the user means the workspace, also where the server starts elsewhere.
  return named.some((path) => path !== directory && statsBehind(path)?.isDirectory()) ? null : directory
}

export async function startProcess(
  { db, home, sandboxes }: ProcessNeeds,
  { record, definition, env: callers, keptOut }: ServerPlan,
  server: LocalServer,
): Promise<ServerProcess> {
  if (!keptOut && consentFor(db, record, definition)) throw new Error(awaitsConsent)
  const root = record.directory
  const cwd = keptOut ? join(home.root, 'mcp') : server.cwd || root
  if (keptOut) await mkdir(cwd, { recursive: true })
  const { PLEACH_TURN: _, ...inherited } = withoutProviderKeys(callers)
  const env = {
    ...(definition.source === 'project' ? inherited : withoutProjectCode(inherited, root)),
    CLAUDE_PROJECT_DIR: root,
    ...tracingTo(traceOf(home, record)),
    ...server.env,
  }
  const spec = { command: [server.command, ...server.args], cwd, env, owner: ownedByHost(db) }
  const routing = await sandboxes.routingOfServer(residentOf(record), root, targetOf(server), env)
  if (routing) return launchThrough(spec, routing, { takesInput: true })
  const { child, ...launched } = launchAside(spec, 'pipes')
  // A process that has exited takes no more input, which its exit tells.
  return { ...launched, stdin: child.stdin.on('error', () => {}), stdout: child.stdout, stderr: child.stderr }
}
