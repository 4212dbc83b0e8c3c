import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import type { Save } from '../../db/saves.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { resetHard } from '../../git/checkout.ts'
import { shareKeys } from '../../git/crypt.ts'
import { branchOf, headOf } from '../../git/refs.ts'
import { git, gitOn, vouchFor } from '../../git/run.ts'
import { updateSubmodules } from '../../git/submodules.ts'
import { findEntry } from '../../git/worktree-list.ts'
import { writeChanges } from '../../snapshots/writer/write.ts'
import type { Variables } from '../../system/environment.ts'
import { moveContents } from '../../system/folders.ts'
import { aloneIn } from '../../system/locks.ts'
import { warnOfSubmodules } from '../create/fill.ts'
import type { Lease, Workspace } from '../workspace.ts'
import { clearToTrash } from './reset.ts'
import { restoreBranches } from './restore-branches.ts'
import { restoreTableRefs } from './table-refs.ts'
import type { Trash } from './trash.ts'

/** What git has just written for the new entry, and logs that may name commits collected since. */
const freshInEntry = ['HEAD', 'commondir', 'gitdir', 'locked', 'logs', 'reftable']

export function cannotRestore(directory: string, cause: string): PleachError {
  return new PleachError('RefusedError', `Cannot bring back ${directory}: ${cause}`)
}

/** Whether something else has taken a removed worktree's folder. */
export function isFolderTaken(db: Db, { status, directory }: WorkspaceRecord): boolean {
  return status === 'removed' && (existsSync(directory) || db.workspaces.at(directory) !== undefined)
}

/** Whether a removed worktree can come back as it was. Of a folder that was already gone, nothing was saved. */
export function canRestore(db: Db, workspaceId: string): boolean {
  const record = db.workspaces.get(workspaceId)
  const save = db.saves.findRemoval(workspaceId)
  return record.status === 'removed' && Boolean(save?.snapshot) && !isFolderTaken(db, record)
}

interface Restoring {
  readonly save: Save
  /** The save of what the worktree holds now, unless it is removed. */
  readonly replaced: Save | undefined
  /** `begin` has git learn of the worktree again, or sends its present to the trash; `refill` brings the files back. */
  readonly from: 'begin' | 'refill'
  readonly env: Variables
  onRefill(): void
}

/** Undoes a removal or a reset. The workspace keeps its id. After a crash it can be run again from the step that was under way. */
export async function restoreSaved(
  { db, trash }: { db: Db; trash: Trash },
  lease: Lease,
  { save, replaced, from, env, onRefill }: Restoring,
): Promise<void> {
  const { workspace } = lease
  const { directory, status, port } = workspace.record
  if (status === 'removed') workspace.update({ status: 'creating', port: db.workspaces.freePort(port) })
  if (workspace.origin) vouchFor(directory)
  try {
    await workspace.claimPorts({ again: true })
    await trash.settled()
    if (from === 'begin') {
      await (replaced ? clear(trash, lease, save, replaced, env) : register(workspace, save))
      onRefill()
    }
    const message = await refill(lease, save, trash.placesOf(save), env)
    const branch = save.keeper ? await branchOf(directory) : null
    db.transaction(() => {
      workspace.update({ status: save.keeper ? 'ready' : 'failed', branch, message })
      db.saves.update(save.id, { spent: true })
    })
  } catch (error) {
    const message = `Cannot bring back ${directory}: ${messageOf(error)}\nWhat was saved is still kept, so undo again once that is mended.`
    workspace.update(save.kind === 'remove' ? { status: 'failed', message } : { message })
    throw new PleachError('WorktreeCreateFailedError', message, { cause: error })
  }
}

async function register(workspace: Workspace, save: Save): Promise<void> {
  const { directory } = workspace.record
  const { repository, keeper } = save
  if (!keeper) return
  await aloneIn(repository, async () => {
    if (!existsSync(join(directory, '.git'))) {
      await gitOn(repository, ['worktree', 'add', '--force', '--no-checkout', '--detach', directory, keeper])
    }
    await restoreBranches(workspace, save)
  })
}

async function clear(trash: Trash, lease: Lease, save: Save, replaced: Save, env: Variables): Promise<void> {
  const { directory } = lease.workspace.record
  await clearToTrash(trash, lease, replaced)
  await aloneIn(save.repository, () => restoreBranches(lease.workspace, save))
  if (save.head) await resetHard(directory, save.head, { env })
  for (const { path, head, branch } of save.submodules) {
    const folder = join(directory, path)
    if (!head || !existsSync(join(folder, '.git'))) continue
    const isOnBranch = branch && (await headOf(folder, `refs/heads/${branch}`)) === head
    await git(folder, ['checkout', '--quiet', '--force', isOnBranch ? branch : head, '--'])
  }
}

/** Answers with a warning, if something could not come back. */
async function refill(
  { workspace }: Lease,
  save: Save,
  trash: { files: string; git: string },
  env: Variables,
): Promise<string | null> {
  const { directory } = workspace.record
  const hasFiles = existsSync(trash.files)
  if (hasFiles) await moveContents(trash.files, directory, save.keeper ? ['.git'] : [])
  const entry = save.keeper && (await findEntry(save.repository, directory))
  if (!entry) return 'Git had nothing of this worktree when it was removed.'

  const hasIndex = existsSync(join(trash.git, 'index'))
  const expired = save.hadFiles && !hasFiles && !existsSync(trash.git)
  const warnings = expired ? ['Its ignored folders and oversized files had left the trash. Run its set-up again.'] : []
  await restoreTableRefs(directory, entry, trash.git)
  if (existsSync(trash.git)) await moveContents(trash.git, entry, [...freshInEntry, 'index'])
  await aloneIn(save.repository, () => shareKeys(save.repository, directory))
  if (save.kind === 'remove' && !hasFiles) {
    if (save.head) await resetHard(directory, save.head, { env })
    const submodules = updateSubmodules(save.repository, directory, { env })
    await submodules.catch((error: unknown) => warnings.push(warnOfSubmodules(error)))
  }
  // The index itself also knows of conflicts, and of files that were only announced with `add -N`.
  if (hasIndex) await moveContents(trash.git, entry, freshInEntry)
  else await git(directory, ['read-tree', save.staged ?? save.head ?? '--empty'])
  // A removed folder comes back whole from the trash; in every other case the snapshot has the last word.
  if (save.snapshot && (save.kind === 'reset' || !hasFiles)) {
    const tracker = await workspace.tracker()
    await tracker.verify()
    const changes = await tracker.store.diff(await tracker.snapshot(), save.snapshot)
    const { skipped } = await writeChanges(tracker.store, directory, changes)
    warnings.push(...skipped.map(({ path, reason }) => `${path} was left as it is: ${reason}`))
  }
  return warnings.join('\n') || null
}
