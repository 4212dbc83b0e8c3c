import { execFileSync } from 'node:child_process'
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { test as base, vi } from 'vitest'
import type { Plan } from '../../electron/merge/plan.ts'
import { type Only, planRevert } from '../../electron/merge/take-back.ts'
import type { SnapshotId, Transition } from '../../electron/snapshots/manifest.ts'
import { systemWatchLimits } from '../../electron/snapshots/scanner-thread.ts'
import type { WatchLimits } from '../../electron/snapshots/scanner/watches.ts'
import { Snapshots } from '../../electron/snapshots/snapshots.ts'
import type { Store } from '../../electron/snapshots/store.ts'
import type { Tracker } from '../../electron/snapshots/tracker.ts'
import { writeChanges } from '../../electron/snapshots/writer/write.ts'
import { openHome } from '../../electron/system/home.ts'
import { Settings } from '../../shared/settings.ts'
import { Scratch } from '../support/scratch.ts'

/** An overflowing watcher drops all but the first event of each burst. */
export const watchers = {
  on: systemWatchLimits(),
  off: { folders: 0, burst: 0 },
  overflowing: { ...systemWatchLimits(), burst: 2 },
  'at its limit': { ...systemWatchLimits(), folders: Math.min(2, systemWatchLimits().folders) },
} satisfies Record<string, WatchLimits>

/** A real folder and its backups, with no host. */
export class Workspace extends Scratch {
  readonly settings = Settings.parse({})
  #watchLimits = watchers.on
  #snapshots: Snapshots | undefined

  /** Call it before the first snapshot. */
  watchWith(limits: WatchLimits): void {
    this.#watchLimits = limits
  }

  get snapshots(): Snapshots {
    const ctx = { home: openHome(this.env), settings: () => this.settings }
    return (this.#snapshots ??= new Snapshots(ctx, this.#watchLimits))
  }

  tracker(directory = this.directory): Promise<Tracker> {
    return this.snapshots.tracker({ projectId: 'project', directory })
  }

  store(): Promise<Store> {
    return this.snapshots.store('project')
  }

  async snapshot(include?: string[]): Promise<SnapshotId> {
    return (await this.tracker()).snapshot(include)
  }

  async restart(): Promise<void> {
    await this.#snapshots?.close()
    this.#snapshots = undefined
  }

  sh(script: string): string {
    const options = { cwd: this.directory, env: this.env, encoding: 'utf8' } as const
    return execFileSync('bash', ['-ec', `umask 022; ${script}`], options)
  }

  /** Runs a script or a function between two snapshots. */
  async step(work: string | (() => unknown), include?: string[]): Promise<Transition> {
    const before = await this.snapshot(include)
    await (typeof work === 'string' ? this.sh(work) : work())
    return { before, after: await this.snapshot(include) }
  }

  async changedBy({ before, after }: Transition): Promise<string[]> {
    return (await (await this.store()).diff(before, after)).map(({ path }) => path)
  }

  async uncovered(): Promise<string[]> {
    return (await this.tracker()).takeUncovered().map(({ path }) => path)
  }

  async planRevert(steps: Transition | Transition[], only?: Only): Promise<Plan> {
    return planRevert(await this.store(), [steps].flat(), await this.snapshot(), only)
  }

  async apply(plan: Plan): ReturnType<typeof writeChanges> {
    if (plan.conflicts.length > 0) throw new Error(`Unresolved: ${JSON.stringify(plan.conflicts)}`)
    return writeChanges(await this.store(), this.directory, plan.changes)
  }

  async revert(steps: Transition | Transition[], only?: Only): Promise<Plan> {
    const plan = await this.planRevert(steps, only)
    await this.apply(plan)
    return plan
  }

  /** Every path outside `.git` with its kind, mode and bytes, read without any of Pleach's code. */
  contents(directory = this.directory): Record<string, string> {
    const found: [string, string][] = []
    const folders = ['']
    const place = (path: string): Buffer => Buffer.concat([Buffer.from(`${directory}/`), Buffer.from(path, 'latin1')])
    for (const folder of folders) {
      for (const name of readdirSync(place(folder), 'latin1').filter((each) => each !== '.git')) {
        const path = folder + name
        const stats = lstatSync(place(path))
        const mode = (stats.mode & 0o7777).toString(8)
        if (stats.isDirectory()) folders.push(`${path}/`)
        if (stats.isSymbolicLink()) found.push([path, `link ${readlinkSync(place(path), 'latin1')}`])
        else
          found.push([path, stats.isDirectory() ? `folder ${mode}` : `${mode} ${readFileSync(place(path), 'latin1')}`])
      }
    }
    return Object.fromEntries(found)
  }
}

export const test = base.extend<{ workspace: Workspace }>({
  // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  workspace: async ({}, use) => {
    const workspace = new Workspace()
    for (const name of ['HOME', 'USERPROFILE', 'GIT_CONFIG_NOSYSTEM', 'XDG_CONFIG_HOME']) {
      vi.stubEnv(name, workspace.env[name])
    }
    await use(workspace)
    await workspace.restart()
    vi.unstubAllEnvs()
    await workspace.remove()
  },
})
