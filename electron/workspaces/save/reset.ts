import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import type { Save } from '../../db/saves.ts'
import { fetchLatest, findBaseBranch } from '../../git/base-branch.ts'
import { resetHard } from '../../git/checkout.ts'
import { keysIn, shareKeys, staleSecrets } from '../../git/crypt.ts'
import { git } from '../../git/run.ts'
import { readStatus } from '../../git/status.ts'
import { listSubmodules, updateSubmodules } from '../../git/submodules.ts'
import { findEntry } from '../../git/worktree-list.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Variables } from '../../system/environment.ts'
import { aloneIn } from '../../system/locks.ts'
import { runCheckoutHook } from '../create/fill.ts'
import { copyIncluded, findIncluded } from '../create/include.ts'
import type { Task } from '../tasks.ts'
import type { Lease } from '../workspace.ts'
import { cannot, type Examined } from './examine.ts'
import { listChanged, listUntracked, setAsideAll, setAsideGitState } from './set-aside.ts'
import type { Trash } from './trash.ts'

/** Checks that a worktree can be reset, and answers with the latest commit of the branch that it was started from. */
export async function prepareReset(
  db: Db,
  { record, repository, intact }: Examined,
  env: Variables,
  task: Task,
): Promise<string> {
  if (record.status === 'creating') throw new Error('it is still being created. Wait until it is ready.')
  if (!intact) throw new Error('its folder or its git entry is gone. Remove it, and create another.')
  if (repository !== db.projects.repositoryOf(record.projectId)) {
    throw new Error('its project had no git commit to start it from. Remove it, and create another.')
  }
  const base = await findBaseBranch(repository, db.workspaces.originOf(record.id)?.base)
  if (base?.remote) task.step(`Fetching ${base.remote}/${base.name}`)
  // Two fetches of one ref would fail on its lock.
  const fetching = aloneIn(join(repository, 'refs', 'remotes'), () => fetchLatest(repository, base, env, task.signal))
  const commit = await unlessAborted(fetching, task.signal)
  // A list that cannot be read must stop the reset before it takes anything.
  await findIncluded(db, { projectId: record.projectId, repository })
  return commit
}

/** Makes a saved worktree a fresh checkout of `commit`. After a crash it can be run again. */
export async function resetSaved(
  { db, trash }: { db: Db; trash: Trash },
  lease: Lease,
  save: Save,
  { commit, env }: { commit: string; env: Variables },
): Promise<void> {
  const { workspace } = lease
  const { projectId, directory } = workspace.record
  try {
    await clearToTrash(trash, lease, save)
    await resetHard(directory, commit, { env })
    await updateSubmodules(save.repository, directory, { env })
    await clean(directory, trash.placesOf(save).files)
    const left = (await readStatus(directory, { allSubmodules: true })).map(({ path }) => path)
    if (left.length > 0) throw new Error(`git still sees changes in ${left.slice(0, 10).join(', ')}.`)
    const warning = await runCheckoutHook(directory, commit, env)
    await copyIncluded(await findIncluded(db, { projectId, repository: save.repository }), directory)
    workspace.settle({ status: 'ready', setup: 'none', message: warning })
  } catch (error) {
    const failure = cannot('reset', directory, `${messageOf(error)}\nIts work is saved: undo the reset to get it back.`)
    workspace.update({ message: failure.message })
    throw failure
  }
}

/** Moves all that is not committed to the save's entry in the trash. */
export async function clearToTrash(trash: Trash, { workspace }: Lease, save: Save): Promise<void> {
  const { directory } = workspace.record
  const entry = await findEntry(save.repository, directory)
  // Without its entry, git would act on whatever repository lies above the folder.
  if (!entry) throw new Error('git no longer lists it.')
  await aloneIn(save.repository, () => shareKeys(save.repository, directory))
  await setAsideGitState(entry, trash.placesOf(save).git)
  const lists = [listUntracked, listChanged, ...(existsSync(keysIn(entry)) ? [listStaleSecrets] : [])]
  for (const list of lists) await setAsideAll(directory, trash.placesOf(save).files, list)
}

/** Git takes these for unchanged, and would not write them again. */
async function listStaleSecrets(checkout: string): Promise<string[]> {
  const tracked = (await git(checkout, ['ls-files', '-z'])).stdout.split('\0').filter(Boolean)
  return (await staleSecrets(checkout, tracked)).map((path) => Buffer.from(path).toString('latin1'))
}

/** Each pass first takes directly what git would delete or has failed to: a reset can leave a submodule untracked. */
async function clean(directory: string, trash: string): Promise<void> {
  for (const expect of [[0, 1], [0]]) {
    await setAsideAll(directory, trash, listUntracked)
    let failed = false
    for (const path of ['', ...(await listSubmodules(directory))]) {
      const { exitCode } = await git(join(directory, path), ['clean', '-ffdxq'], { expect })
      failed ||= exitCode !== 0
    }
    if (!failed) return
  }
}
