import { messageOf } from '../../shared/errors.ts'
import type { Settings } from '../../shared/settings.ts'
import { LanguageServers } from '../agents/lsp/servers.ts'
import { McpServers } from '../agents/mcp/servers.ts'
import { Agents } from '../agents/supervisor/agents.ts'
import { Checks } from '../checks/checks.ts'
import { Outlook } from '../checks/outlook.ts'
import type { Db } from '../db/database.ts'
import { knowProjects } from '../git/project-folders.ts'
import { withoutGitLocation } from '../git/run.ts'
import { useLoginVariables } from '../git/usual-variables.ts'
import { BranchFiles } from '../graph/branch-files.ts'
import { BranchLocks } from '../graph/branch-locks.ts'
import { Forecasts } from '../graph/forecast.ts'
import { Journal } from '../operations/journal.ts'
import { Operations } from '../operations/run.ts'
import { Sandboxes } from '../sandbox/sandboxes.ts'
import { SandboxSupport } from '../sandbox/support.ts'
import { SettingsFile } from '../settings/settings-file.ts'
import { Snapshots } from '../snapshots/snapshots.ts'
import type { Background } from '../system/background.ts'
import { definedVariables, type Environment, withLoginShell } from '../system/environment.ts'
import { Events } from '../system/events.ts'
import type { Home } from '../system/home.ts'
import { Log } from '../system/log.ts'
import { Approvals } from '../turns/approvals.ts'
import { Turns } from '../turns/turns.ts'
import { WorktreeMaker } from '../workspaces/create/maker.ts'
import { Spares } from '../workspaces/create/spares.ts'
import { Dependencies } from '../workspaces/dependencies/dependencies.ts'
import { Trash } from '../workspaces/save/trash.ts'
import { Servers } from '../workspaces/servers.ts'
import { Workspaces } from '../workspaces/workspaces.ts'
import { announceChanges } from './announce.ts'
import { Lifetime } from './lifetime.ts'
import { projectsForGit } from './trust.ts'

export interface HostOptions {
  readonly env: NodeJS.ProcessEnv
  /** Add the login shell's variables to `env`: an app opened from a launcher has none of them. */
  readonly loginShell?: boolean
  /** By default a free one. */
  readonly port?: number
  /** Leave after this long without work, or as soon as a window wants the home. */
  readonly idleSeconds?: number
}

/** Every part of a host. Only the handlers and the start-up see it whole. */
export type HostContext = Readonly<ReturnType<typeof compose>>

/** Builds the parts from the bottom up, and gives each what it uses. */
export function compose(home: Home, db: Db, options: HostOptions) {
  const events = new Events()
  const lifetime = new Lifetime()
  const { leaving } = lifetime
  const log = new Log(home.logs)
  const settingsFile = new SettingsFile(home.settings, () => events.emit('settings.changed', null, {}))
  const settings = (): Settings => settingsFile.inForce()
  const background: Background = (description, work) =>
    void lifetime.track(work).catch((error: unknown) => {
      log.error(description, error)
      events.emit('problem', null, { message: `${description}: ${messageOf(error)}` })
    })
  log.hideSecretsOf(options.env)
  const login = options.loginShell ? withLoginShell(definedVariables(options.env), log) : options.env
  if (options.loginShell) useLoginVariables(Promise.resolve(login), lifetime.left)
  const environment: Environment = async (callers) => withoutGitLocation(callers ?? (await login))

  const sandboxSupport = new SandboxSupport({
    environment,
    writableFolders: () => [home.root, ...db.workspaces.list().map(({ directory }) => directory)],
    onChange: () => events.emit('sandbox.changed', null, {}),
  })

  const base = { db, home, events, settings, environment, background, leaving, sandboxSupport }

  knowProjects(projectsForGit(db), lifetime.left)
  const snapshots = new Snapshots(base)
  const sandboxes = new Sandboxes({ ...base, snapshots })
  const agents = new Agents({ ...base, sandboxes })
  const languageServers = new LanguageServers({ ...base, snapshots, sandboxes })
  const mcpServers = new McpServers({ ...base, sandboxes })
  const stopProcessesIn = (folder: string): Promise<void> =>
    Promise.all([agents.stopIn(folder), languageServers.closeIn(folder), mcpServers.closeIn(folder)]).then(() =>
      sandboxes.closeIn(folder),
    )
  const dependencies = new Dependencies(base)
  const forWorkspaces = { ...base, snapshots, sandboxes, dependencies, processes: agents.processes, stopProcessesIn }
  const workspaces = new Workspaces(forWorkspaces)
  const trash = new Trash(forWorkspaces)
  const spares = new Spares(forWorkspaces)
  const maker = new WorktreeMaker({ ...forWorkspaces, workspaces, spares })
  const locks = new BranchLocks(db)
  const files = new BranchFiles(db, workspaces, snapshots)
  const forecasts = new Forecasts({ ...base, files, onRound: (sessionId): void => outlook.renew(sessionId) })
  const journal = new Journal({ ...base, workspaces, dependencies, trash, locks })
  const operations = new Operations({ ...base, locks, files, workspaces, maker, journal, forecasts })
  const checks = new Checks({ ...forWorkspaces, agents, files, workspaces })
  const outlook: Outlook = new Outlook({ ...base, checks, files, locks, operations })
  const approvals = new Approvals(db, sandboxSupport)
  const forTurns = {
    ...base,
    agents,
    languageServers,
    mcpServers,
    sandboxes,
    workspaces,
    locks,
    files,
    operations,
    approvals,
    forecasts,
    checks,
    outlook,
  }
  const turns = new Turns(forTurns)
  announceChanges(db, events, approvals)
  const servers = new Servers(db, workspaces, agents.processes)
  const ofHost = { servers, settingsFile, lifetime, log, options }
  return { ...forTurns, ...ofHost, snapshots, trash, spares, dependencies, maker, journal, turns }
}
