import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Settings } from '../../shared/settings.ts'
import type { Agents } from '../agents/supervisor/agents.ts'
import type { Db } from '../db/database.ts'
import { vouchFor } from '../git/run.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import type { Background } from '../system/background.ts'
import type { Variables } from '../system/environment.ts'
import { deleteFolder, namesIn } from '../system/folders.ts'
import type { Home } from '../system/home.ts'
import { newId } from '../system/ids.ts'
import { copyIncluded } from '../workspaces/create/include.ts'
import type { Dependencies } from '../workspaces/dependencies/dependencies.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import { provision, type Provision } from './provision.ts'
import { refill } from './refill.ts'
import type { Supplies } from './supplies.ts'

export interface WorktreeNeeds {
  readonly db: Db
  readonly home: Home
  readonly agents: Agents
  readonly files: BranchFiles
  readonly workspaces: Workspaces
  readonly dependencies: Dependencies
  readonly background: Background
  /** Aborts when the host leaves. */
  readonly leaving: AbortSignal
  settings(): Settings
  /** Ends all that runs in a folder, and its sandbox with that one's temporary files. */
  stopProcessesIn(directory: string): Promise<void>
}

interface Use {
  readonly supplies: Supplies
  readonly confined: boolean
  /** A worktree for this use alone, without dependencies. */
  readonly bare?: boolean
  readonly env: Variables
  readonly signal: AbortSignal
  readonly onOutput?: (text: string) => void
}

type Ran = Awaited<ReturnType<Agents['runCheck']>>

/** A filled worktree, for as long as it is lent. */
export interface Lent extends Provision {
  readonly directory: string
  run(command: string, options?: { subfolder?: string; env?: Variables }): Promise<Ran>
}

interface Warm {
  readonly workspace: Workspace
  /** What confined code has been in is never lent to a check that is not confined. */
  readonly confined: boolean
  readonly expiry: NodeJS.Timeout
}

const warmMs = 15 * 60_000

/** The worktrees in which checks run. Neither git nor Pleach lists them, and none outlives its host. */
export class CheckWorktrees {
  readonly #needs: WorktreeNeeds
  readonly #shelf: string
  /** Oldest first. */
  readonly #warm = new Set<Warm>()

  constructor(needs: WorktreeNeeds) {
    this.#needs = needs
    this.#shelf = join(needs.home.root, 'checks')
    needs.leaving.addEventListener('abort', () => this.#warm.forEach((warm) => this.#retire(warm)))
  }

  async lend<Result>(use: Use, job: (lent: Lent) => Promise<Result>): Promise<Result> {
    const { agents, dependencies, stopProcessesIn } = this.#needs
    const { supplies, confined, bare, signal, onOutput } = use
    const { projectId } = supplies.donor
    const workspace = (!bare && this.#takeWarm(projectId, confined)) || (await this.#create(projectId))
    const { id, directory } = workspace.record
    let isSound = false
    try {
      const copies = dependencies.copiesIn(id).map(({ path }) => path)
      await workspace.claimPorts({ again: true })
      await refill(workspace, supplies, copies, signal)
      const provided = bare ? { warnings: [] } : await provision(this.#needs, workspace, supplies, use)
      await copyIncluded(supplies.included, directory, signal)
      isSound = true
      const check = { workspace: workspace.record, confined, signal, onOutput }
      const run: Lent['run'] = (command, { subfolder = '', env } = {}) =>
        agents.runCheck({
          ...check,
          command,
          cwd: join(directory, subfolder),
          env: workspace.variables({ ...use.env, ...env }),
        })
      return await job({ ...provided, directory, run })
    } finally {
      await stopProcessesIn(directory)
      if (isSound && !bare) this.#keepWarm(workspace, confined)
      else await this.#remove(workspace)
    }
  }

  async clearAway(): Promise<void> {
    const { db, background } = this.#needs
    for (const { id } of db.workspaces.hidden()) db.workspaces.update(id, { status: 'removed' })
    for (const name of await namesIn(this.#shelf))
      background("Deleting an old check's worktree", deleteFolder(join(this.#shelf, name)))
  }

  #takeWarm(projectId: string, confined: boolean): Workspace | undefined {
    const warm = [...this.#warm].findLast(
      (each) => each.confined === confined && each.workspace.record.projectId === projectId,
    )
    if (!warm) return undefined
    clearTimeout(warm.expiry)
    this.#warm.delete(warm)
    return warm.workspace
  }

  #keepWarm(workspace: Workspace, confined: boolean): void {
    const { leaving, settings } = this.#needs
    const warm: Warm = { workspace, confined, expiry: setTimeout(() => this.#retire(warm), warmMs).unref() }
    this.#warm.add(warm)
    const most = leaving.aborted ? 0 : settings().limits.checks + 1
    for (const oldest of this.#warm) if (this.#warm.size > most) this.#retire(oldest)
  }

  #retire(warm: Warm): void {
    clearTimeout(warm.expiry)
    this.#warm.delete(warm)
    this.#needs.background("Deleting a check's worktree", this.#remove(warm.workspace))
  }

  async #create(projectId: string): Promise<Workspace> {
    const { db, workspaces } = this.#needs
    const directory = join(this.#shelf, newId().slice(0, 12))
    await mkdir(directory, { recursive: true })
    vouchFor(directory)
    const record = { projectId, kind: 'worktree', name: 'check', directory, branch: null, status: 'ready' } as const
    const origin = { repository: join(directory, '.git'), branch: null, startCommand: '', hidden: true } as const
    return workspaces.get(db.workspaces.add(record, origin).id)
  }

  async #remove(workspace: Workspace): Promise<void> {
    const { dependencies, leaving } = this.#needs
    await Promise.all([workspace.close(), workspace.stopTracking()])
    if (!leaving.aborted) await dependencies.takeBack(workspace.record)
    const { directory } = workspace.update({ status: 'removed' })
    await deleteFolder(directory)
  }
}
