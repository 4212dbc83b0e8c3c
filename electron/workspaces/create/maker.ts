import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { messageOf } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import {
  addWorkspace,
  changeWorkspace,
  findWorkspace,
  getOrigin,
  getWorkspace,
  repositoryOf,
  setOrigin,
} from '../../db/workspaces.ts'
import { deleteGitBranch } from '../../git/delete-branch.ts'
import { resolveCommit } from '../../git/refs.ts'
import { gitOn, vouchFor } from '../../git/run.ts'
import { findEntry } from '../../git/worktree-list.ts'
import type { Environment, Variables } from '../../system/environment.ts'
import { deleteFolder } from '../../system/folders.ts'
import type { Home } from '../../system/home.ts'
import { aloneIn } from '../../system/locks.ts'
import { runStartCommands } from '../setup/setup.ts'
import type { Workspace } from '../workspace.ts'
import type { Workspaces } from '../workspaces.ts'
import { type Filling, fillWorktree } from './fill.ts'
import { findIncluded } from './include.ts'
import { isBranchFree, pickName } from './names.ts'
import type { Spares } from './spares.ts'
import { cannotCreate, type Parentage, startingPoint } from './starting-point.ts'

export interface WorktreeRequest {
  readonly projectId: string
  readonly name?: string
  /** An exact git branch name; by default `pleach/NAME`. */
  readonly branch?: string
  readonly base?: string
  readonly startCommand?: string
  readonly env?: Variables
  readonly from?: Parentage
}

interface MakerNeeds {
  readonly db: Db
  readonly home: Home
  readonly workspaces: Workspaces
  readonly spares: Spares
  readonly environment: Environment
}

/** Makes worktrees. */
export class WorktreeMaker {
  readonly #needs: MakerNeeds

  constructor(needs: MakerNeeds) {
    this.#needs = needs
  }

  /** Answers once git has registered the worktree. `worktree.ready` or `worktree.failed` follows. */
  async create(request: WorktreeRequest): Promise<Workspace> {
    const { db, home, workspaces, spares, environment } = this.#needs
    const { projectId, from } = request
    const parent = home.worktrees(projectId)
    const { repository, commit, base } = await startingPoint(db, parent, request)
    const env = await environment(request.env)
    const source = from && getWorkspace(db, from.workspaceId).directory
    // Git walks the whole source for these, so it begins at once. A failure surfaces where they are copied.
    const included = findIncluded(db, { projectId, repository }, source && existsSync(source) ? source : undefined)
    void Promise.allSettled([included])
    const filling = { repository, commit, env, included, snapshot: from?.snapshot }
    await mkdir(parent, { recursive: true })

    // Parallel `worktree add` calls race on the repository's files, so only the checkout runs outside the queue.
    return aloneIn(repository, async () => {
      if (request.branch && !(await isBranchFree(repository, request.branch))) {
        throw cannotCreate(request.branch, 'that branch exists already. Pick another name.')
      }
      const { name, directory, branch } = await pickName(repository, parent, request)
      const gone = findWorkspace(db, directory)
      if (gone) changeWorkspace(db, gone.id, { status: 'removed' })
      const origin = { repository, branch, startCommand: request.startCommand ?? '', base }
      const { id } = addWorkspace(
        db,
        { projectId, kind: 'worktree', name, directory, branch, status: 'creating' },
        origin,
      )
      const workspace = workspaces.get(id)
      vouchFor(directory)
      try {
        await gitOn(repository, ['worktree', 'add', '--no-checkout', '--no-track', '-b', branch, directory, commit])
      } catch (error) {
        await takeBack(db, workspace)
        workspace.update({ status: 'removed' })
        throw cannotCreate(name, messageOf(error))
      }
      workspace.services.start('setup', `Creating the worktree ${name}`, async (signal) => {
        if (!(await this.#fillOrFail(workspace, filling, signal))) return
        await runStartCommands(db, workspace, env, signal)
        if (signal.aborted) return
        // Scanned ahead, so that its first turn or its removal need not wait.
        await workspace.tracker()
        spares.stock(projectId)
      })
      return workspace
    })
  }

  #fillOrFail(workspace: Workspace, filling: Filling, stopped: AbortSignal): Promise<boolean> {
    const { db, spares } = this.#needs
    return workspace.tasks.run('create', stopped, async (task) => {
      try {
        const warnings = await fillWorktree(spares, workspace, filling, task)
        workspace.settle({ status: 'ready', message: warnings.join('\n') || null })
        return true
      } catch (error) {
        if (stopped.aborted) await failCreation(db, workspace, 'it was stopped before its files were there.')
        else if (!task.signal.aborted) await failCreation(db, workspace, messageOf(error))
        else {
          await failCreation(db, workspace, 'it was cancelled.')
          // Whoever cancelled knows why, so no row stays in the list to say it.
          workspace.update({ status: 'removed' })
        }
        return false
      }
    })
  }
}

/** Ends a creation as failed, and leaves no folder or branch of it. */
export async function failCreation(db: Db, workspace: Workspace, cause: string): Promise<void> {
  const { record } = workspace
  try {
    await aloneIn(repositoryOf(db, record) ?? '', () => takeBack(db, workspace))
  } finally {
    workspace.settle({ status: 'failed', branch: null, message: cannotCreate(record.name, cause).message })
  }
}

/** Deletes without saving: nobody has been given the folder yet. Runs in the repository's queue. */
async function takeBack(db: Db, workspace: Workspace): Promise<void> {
  const { id, directory } = workspace.record
  const origin = getOrigin(db, id)
  if (!origin?.branch) return
  const { repository, branch } = origin
  await workspace.stopTracking()
  await deleteFolder(directory)
  const entry = await findEntry(repository, directory)
  if (entry) await deleteFolder(entry)
  const tip = existsSync(repository) && (await resolveCommit(repository, `refs/heads/${branch}`))
  if (tip) await deleteGitBranch(repository, branch, tip)
  // The name is free again, and a later branch of that name is not this worktree's.
  setOrigin(db, id, { ...origin, branch: null })
}
