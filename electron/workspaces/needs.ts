import type { Settings } from '../../shared/settings.ts'
import type { ShellGroups } from '../agents/supervisor/shell-groups.ts'
import type { Db } from '../db/database.ts'
import type { Sandboxes } from '../sandbox/sandboxes.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'
import type { Background } from '../system/background.ts'
import type { Environment } from '../system/environment.ts'
import type { Events } from '../system/events.ts'
import type { Home } from '../system/home.ts'
import type { Dependencies } from './dependencies/dependencies.ts'

/** What workspaces, their maker, the spares and the trash use of the host. */
export interface WorkspaceNeeds {
  readonly db: Db
  readonly home: Home
  readonly snapshots: Snapshots
  readonly sandboxes: Sandboxes
  readonly processes: ShellGroups
  readonly dependencies: Dependencies
  readonly events: Events
  readonly environment: Environment
  readonly background: Background
  readonly leaving: AbortSignal
  settings(): Settings
  /** Ends what agents left running in a folder. */
  stopProcessesIn(directory: string): Promise<void>
}
