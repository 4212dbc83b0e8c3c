import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Api } from '../../shared/contract/index.ts'
import type { Branch as ShownBranch } from '../../shared/sessions.ts'
import { changesBetween, Folder, type Files } from './folder.ts'
import type { Branch, Doubts } from './model.ts'
import type { Confirmed } from './preview.ts'
import { filesIn, headIn, type Stage } from './stage.ts'

/** An entry of the undo log, as the model understands it. */
export interface Operation {
  /** Its own id, or its commit's. */
  readonly id: string
  readonly name: string
  readonly branch: Branch
  /** Null once something later has put it out of reach. */
  next(): 'undo' | 'redo' | null
  /** Makes the model follow its undo or its redo. */
  follow(confirmed: Confirmed): Promise<void> | void
}

/** One story's project, and what the model expects of it. */
export class World {
  readonly stage: Stage
  readonly api: Api
  readonly checkout: string
  readonly projectId: string
  readonly workspaceId: string
  readonly checkoutFolder = new Folder()
  branches: Branch[] = []
  readonly operations: Operation[] = []
  /** What each branch was last asked to do, undo or redo. */
  readonly latest = new Map<Branch, Operation>()
  readonly doubts: Doubts = { unsettled: new Set(), undated: new Set(), found: new Set() }
  /** The commits that have landed. */
  readonly landed = new Set<string>()
  /** The files that the user, or git for the user, has written. */
  readonly disturbed = new Set<string>()
  readonly handWritten = new Set<string | undefined>()
  /** The branches that the present step is about. No other's head or worktree may change. */
  readonly concerned = new Set<Branch>()
  /** The story so far, for people. */
  readonly told: string[] = []
  /** By workspace. Listing them runs git, which would be a fifth of a story's time. */
  readonly #directories = new Map<string, string>()
  #names = 0

  private constructor(stage: Stage, checkout: string, projectId: string, workspaceId: string) {
    this.stage = stage
    this.api = stage.api
    this.checkout = this.checkoutFolder.directory = checkout
    this.projectId = projectId
    this.workspaceId = workspaceId
    this.#directories.set(workspaceId, checkout)
    this.accept(this.checkoutFolder)
  }

  static async open(stage: Stage): Promise<World> {
    const checkout = stage.newCheckout()
    const { project, workspace } = await stage.api.projects.open({ directory: checkout })
    const world = new World(stage, checkout, project.id, workspace.id)
    const { id, mainBranchId } = await stage.api.sessions.create({ workspaceId: workspace.id })
    world.addBranch({ id: mainBranchId, name: 'main', sessionId: id, kind: 'main', folder: world.checkoutFolder })
    return world
  }

  newName(kind: string): string {
    return `${kind}${++this.#names}`
  }

  tell(branch: Branch, what: string): void {
    this.told.push(`${branch.name}: ${what}`)
  }

  addBranch(start: Pick<Branch, 'id' | 'name' | 'sessionId' | 'kind' | 'folder'> & Partial<Branch>): Branch {
    const branch: Branch = {
      line: [],
      marks: new Map(),
      parent: null,
      headId: null,
      standing: 'open',
      recorded: start.folder.copy(),
      owed: new Map(),
      ...start,
    }
    this.branches.push(branch)
    this.concerned.add(branch)
    return branch
  }

  record(operation: Operation): void {
    this.operations.push(operation)
    this.latest.set(operation.branch, operation)
  }

  editByHand(folder: Folder, path: string, text: string | undefined): void {
    if (text === undefined) rmSync(join(folder.directory!, path))
    else writeFileSync(join(folder.directory!, path), text)
    this.disturbed.add(path)
    this.handWritten.add(text)
    folder.write(path, text)
  }

  /** Takes a folder as it is on disk, for what git itself has done to it. */
  accept(folder: Folder): void {
    this.replaceFiles(folder, filesIn(folder.directory!))
    folder.head = headIn(this.checkout, folder.directory!).commit
  }

  replaceFiles(folder: Folder, files: Files): void {
    for (const path of changesBetween(folder.files, files).keys()) this.disturbed.add(path)
    folder.become(files)
  }

  /** Notes that `paths` have just left `branch` in a way that a merge of `by` must mend. */
  owe(branch: Branch, by: Branch, paths: readonly string[]): void {
    for (const path of paths) {
      this.doubts.unsettled.add(path)
      branch.owed.set(path, { by, write: [...branch.folder.writesOf(path)].at(-1)! })
    }
  }

  async shown(branch: Branch): Promise<ShownBranch> {
    const { branches } = await this.api.sessions.get({ sessionId: branch.sessionId })
    return branches.find(({ id }) => id === branch.id)!
  }

  async directoryOf({ workspaceId }: ShownBranch): Promise<string | null> {
    if (!workspaceId) return null
    if (!this.#directories.has(workspaceId))
      for (const { id, directory } of (await this.api.projects.list()).workspaces) this.#directories.set(id, directory)
    return this.#directories.get(workspaceId)!
  }
}
