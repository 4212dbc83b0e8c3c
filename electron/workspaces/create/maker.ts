import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { messageOf } from '../../../shared/errors.ts'
import { deleteGitBranch } from '../../git/delete-branch.ts'
import { tipOf } from '../../git/refs.ts'
import { gitOn, vouchFor } from '../../git/run.ts'
import { findEntry } from '../../git/worktree-list.ts'
import type { Variables } from '../../system/environment.ts'
import { deleteFolder } from '../../system/folders.ts'
import { aloneIn } from '../../system/locks.ts'
import type { WorkspaceNeeds } from '../needs.ts'
import { needlessInstall } from '../setup/install.ts'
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
  /** Those files hold an agent's work, so its hook and start commands are confined. */
  readonly fromAgent?: boolean
}

type MakerNeeds = WorkspaceNeeds & { readonly workspaces: Workspaces; readonly spares: Spares }

/** Makes worktrees. */
export class WorktreeMaker {
  readonly #needs: MakerNeeds

  constructor(needs: MakerNeeds) {
    this.#needs = needs
  }

  /** Answers once git has registered the worktree. `worktree.ready` or `worktree.failed` follows. */
  async create(request: WorktreeRequest): Promise<Workspace> {
    const { db, home, workspaces, spares, dependencies, environment } = this.#needs
    const { projectId, from, fromAgent } = request
    const parent = home.worktrees(projectId)
    const { repository, commit, base } = await startingPoint(db, parent, request)
    const env = await environment(request.env)
    const source = from && db.workspaces.get(from.workspaceId).directory
    // Git walks the whole source for these, so it begins at once. A failure surfaces where they are copied.
    const included = findIncluded(db, { projectId, repository }, source && existsSync(source) ? source : undefined)
    void Promise.allSettled([included])
    const branching = from && { parent: workspaces.get(from.workspaceId), snapshot: from.snapshot }
    const filling = { repository, commit, env, included, from: branching }
    await mkdir(parent, { recursive: true })

    // Parallel `worktree add` calls race on the repository's files, so only the checkout runs outside the queue.
    return aloneIn(repository, async () => {
      if (request.branch && !(await isBranchFree(repository, request.branch))) {
        throw cannotCreate(request.branch, 'that branch exists already. Pick another name.')
      }
      const { name, directory, branch } = await pickName(repository, parent, request)
      const gone = db.workspaces.at(directory)
      if (gone) db.workspaces.update(gone.id, { status: 'removed' })
      const origin = {
        repository,
        branch,
        startCommand: request.startCommand ?? '',
        base,
        parentId: from?.workspaceId,
        fromAgent,
        createdAt: Date.now(),
      }
      const record = { projectId, kind: 'worktree', name, directory, branch, status: 'creating' } as const
      const workspace = workspaces.get(db.workspaces.add(record, origin).id)
      vouchFor(directory)
      try {
        await gitOn(repository, ['worktree', 'add', '--no-checkout', '--no-track', '-b', branch, directory, commit])
      } catch (error) {
        await takeBack(workspace)
        workspace.update({ status: 'removed' })
        throw cannotCreate(name, messageOf(error))
      }
      workspace.services.start('setup', `Creating the worktree ${name}`, async (signal) => {
        if (!(await this.#fillOrFail(workspace, filling, signal))) return
        const needless = needlessInstall(db, workspace, (await included).source)
        await runStartCommands(db, workspace, env, signal, { needless, confined: fromAgent })
        if (signal.aborted) return
        // Scanned ahead, so that its first turn or its removal need not wait.
        await workspace.tracker()
        spares.stock(projectId)
        dependencies.stock(workspace.id)
      })
      return workspace
    })
  }

  #fillOrFail(workspace: Workspace, filling: Filling, stopped: AbortSignal): Promise<boolean> {
    return workspace.tasks.run('create', stopped, async (task) => {
      try {
        const warnings = await fillWorktree(this.#needs.spares, workspace, filling, task)
        workspace.settle({ status: 'ready', message: warnings.join('\n') || null })
        return true
      } catch (error) {
        const isCancelled = task.signal.aborted && !stopped.aborted
        const cause = stopped.aborted ? 'it was stopped before its files were there.' : messageOf(error)
        await failCreation(workspace, isCancelled ? 'it was cancelled.' : cause)
        // Whoever cancelled knows why, so no row stays in the list to say it.
        if (isCancelled) workspace.update({ status: 'removed' })
        return false
      }
    })
  }
}

/** Ends a creation as failed, and leaves no folder or branch of it. */
export async function failCreation(workspace: Workspace, cause: string): Promise<void> {
  try {
    await aloneIn(workspace.repository ?? '', () => takeBack(workspace))
  } finally {
    workspace.settle({ status: 'failed', branch: null, message: cannotCreate(workspace.record.name, cause).message })
  }
}

/** Deletes without saving: nobody has been given the folder yet. Runs in the repository's queue. */
async function takeBack(workspace: Workspace): Promise<void> {
  const { origin, record } = workspace
  if (!origin?.branch) return
  await workspace.stopTracking()
  await deleteFolder(record.directory)
  const entry = await findEntry(origin.repository, record.directory)
  if (entry) await deleteFolder(entry)
  const tip = await tipOf(origin.repository, origin.branch)
  if (tip) await deleteGitBranch(origin.repository, origin.branch, tip)
  // The name is free again, and a later branch of that name is not this worktree's.
  workspace.updateOrigin({ branch: null })
}
