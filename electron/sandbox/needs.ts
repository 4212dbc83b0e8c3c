import type { Settings } from '../../shared/settings.ts'
import type { Db } from '../db/database.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'
import type { Background } from '../system/background.ts'
import type { Home } from '../system/home.ts'
import type { Monitor } from './monitor/client.ts'
import type { SandboxSupport } from './support.ts'

/** What the sandboxes use of the host. */
export interface SandboxesNeeds {
  readonly db: Db
  readonly home: Home
  readonly snapshots: Snapshots
  readonly sandboxSupport: SandboxSupport
  readonly background: Background
  settings(): Settings
}

/** And what they share. */
export interface SandboxNeeds extends SandboxesNeeds {
  /** Null except on Linux. */
  monitor(): Monitor | null
  /** The host's own temporary folder. */
  folder(): string
  nextTag(): number
}
