import type { WorktreeProgress } from '../../shared/projects.ts'
import { isWithin } from '../system/paths.ts'
import type { WorkspaceNeeds } from './needs.ts'
import { Workspace } from './workspace.ts'

/** Hands out the one object of each workspace. */
export class Workspaces {
  readonly #needs: WorkspaceNeeds
  readonly #known = new Map<string, Workspace>()
  #closed = false

  constructor(needs: WorkspaceNeeds) {
    this.#needs = needs
  }

  get(id: string): Workspace {
    const known = this.#known.get(id)
    if (known) return known
    const needs = { ...this.#needs, stopProcessesIn: (directory: string) => this.#stopProcessesIn(directory) }
    const workspace = new Workspace(needs, this.#needs.db.workspaces.get(id).id)
    this.#known.set(id, workspace)
    if (this.#closed) void workspace.services.close()
    return workspace
  }

  /** One entry for each workspace that has work under way. */
  get progress(): WorktreeProgress[] {
    return [...this.#known.values()].flatMap(({ progress }) => progress ?? [])
  }

  get hasRunCommand(): boolean {
    return this.#known.values().some(({ services }) => services.isRunning('run'))
  }

  async close(): Promise<void> {
    this.#closed = true
    await Promise.all(this.#known.values().map((workspace) => workspace.close()))
  }

  /** A submodule that was opened as a project has a terminal of its own in there. */
  async #stopProcessesIn(directory: string): Promise<void> {
    const terminals = [...this.#known.values()].flatMap(({ terminal }) => terminal ?? [])
    const inside = terminals.filter((terminal) => isWithin(directory, terminal.directory))
    await Promise.all([this.#needs.stopProcessesIn(directory), ...inside.map((terminal) => terminal.close())])
  }
}
