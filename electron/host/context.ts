import { Agents } from '../agents/supervisor/agents.ts'
import { messageOf } from '../../shared/errors.ts'
import type { BaseContext } from '../db/base-context.ts'
import type { Db } from '../db/database.ts'
import type { SessionsContext } from '../sessions/context.ts'
import { LiveSessions } from '../sessions/live.ts'
import { SettingsFile } from '../settings/settings-file.ts'
import { Snapshots } from '../snapshots/snapshots.ts'
import { definedVariables, withLoginShell } from '../system/environment.ts'
import { Events } from '../system/events.ts'
import type { Home } from '../system/home.ts'
import { Log } from '../system/log.ts'
import { Terminals } from '../terminals/terminals.ts'
import { WorktreeState } from '../workspaces/state.ts'
import { Lifetime } from './lifetime.ts'

export interface HostOptions {
  readonly env: NodeJS.ProcessEnv
  /** Add the login shell's variables to `env`: an app opened from a launcher has none of them. */
  readonly loginShell?: boolean
  /** By default a free one. */
  readonly port?: number
  /** Leave after this long without work, or as soon as a window wants the home. */
  readonly idleSeconds?: number
}

export interface HostContext extends SessionsContext {
  readonly terminals: Terminals
  readonly settingsFile: SettingsFile
  readonly lifetime: Lifetime
  readonly log: Log
  readonly options: HostOptions
}

export function createContext(home: Home, db: Db, options: HostOptions): HostContext {
  const events = new Events()
  const lifetime = new Lifetime()
  const log = new Log(home.logs)
  const settingsFile = new SettingsFile(home.settings, () => events.emit('settings.changed', null, {}))

  const own = definedVariables(options.env)
  log.hideSecretsOf(own)
  const environment = options.loginShell ? withLoginShell(own, log) : Promise.resolve(own)

  const base: BaseContext = {
    home,
    db,
    events,
    settings: () => settingsFile.inForce(),
    environment: async () => ({ ...(await environment) }),
    background(description, work) {
      void lifetime.track(work).catch((error: unknown) => {
        log.error(description, error)
        events.emit('problem', null, { message: `${description}: ${messageOf(error)}` })
      })
    },
  }
  return {
    ...base,
    snapshots: new Snapshots(base),
    agents: new Agents(base),
    worktrees: new WorktreeState(),
    live: new LiveSessions(),
    terminals: new Terminals(),
    settingsFile,
    lifetime,
    log,
    options,
  }
}
