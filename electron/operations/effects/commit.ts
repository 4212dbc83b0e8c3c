import { existsSync } from 'node:fs'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { CommitEffect } from '../../db/effects.ts'
import { applyGit } from '../../git/state/apply.ts'
import { keepObjects } from '../../git/state/keep.ts'
import { listNames } from '../../graph/file-lists.ts'
import { inverted, toFileChanges, transitionsOf } from '../../graph/manifests.ts'
import { planRevert } from '../../merge/take-back.ts'
import { snapshotWith } from '../../snapshots/apply.ts'
import type { PathChange } from '../../snapshots/manifest.ts'
import type { Written } from '../../snapshots/writer/attempt.ts'
import { writeChanges } from '../../snapshots/writer/write.ts'
import type { Task } from '../../workspaces/tasks.ts'
import type { Lease } from '../../workspaces/workspace.ts'
import { crashPoint } from './crash-point.ts'
import { recordCommit } from './record-commit.ts'
import { HalfAppliedError, type EffectNeeds, type Step } from './step.ts'

/** Writes an operation's files and records its commit. After a kill at any point, it is absent or the next start completes it. */
export async function applyCommit({ db, workspaces }: EffectNeeds, step: Step<CommitEffect>): Promise<void> {
  const { effect } = step
  const { commit, before, changes, git = { changes: [], head: '' } } = effect
  // An entry outlives a failure whose writes could not be taken back either, and the user may have gone on.
  if (db.branches.find(commit.branchId)?.headId !== commit.previousHeadId)
    throw new PleachError('RefusedError', `"${commit.title}" was not finished, since its branch has moved on.`)
  const workspace = workspaces.get(commit.workspaceId ?? '')
  const lease = step.lease ?? (await workspace.acquire())

  async function run(task: Task): Promise<void> {
    const store = await workspace.store()
    const carried = transitionsOf(effect.carried).flatMap((each) => [each.before, each.after])
    const planned = await snapshotWith(store, before, changes)
    await store.keep(`${commit.id}/plan`, [before, planned, ...carried])
    for (const { version } of effect.sources) await store.keep(`${version.id}/version`, [version.snapshot])
    const { directory } = workspace.record
    await keepObjects(directory, commit.id, git.changes)
    crashPoint('saved')
    step.note(effect)
    crashPoint('journaled')

    let takeBackGit = async (): Promise<void> => {}
    try {
      const { written, skipped } = await writeWhole(lease, effect, task)
      takeBackGit = await applyGit(directory, git, `pleach: ${commit.title}`)
      const head = await workspace.head()
      crashPoint('written')
      const isWhole = written.length === changes.length
      const after = isWhole ? planned : await snapshotWith(store, before, written)
      if (!isWhole) await store.keep(`${commit.id}/written`, [after])
      const done = { ...commit, files: toFileChanges(written), uncovered: [...commit.uncovered, ...skipped] }
      step.finish(() => recordCommit(db, { ...effect, commit: done, changes: written }, { snapshot: after, head }))
    } catch (error) {
      // This also covers what a killed host wrote, and files that were written when the database then failed.
      await writeChanges(store, directory, inverted(changes))
        .then(takeBackGit)
        .catch((cause: unknown) => {
          const message = `${messageOf(error)}\nTaking it back failed too, so the next start finishes it: ${messageOf(cause)}`
          const code = error instanceof PleachError ? error.code : 'WriteFailedError'
          throw new HalfAppliedError(code, message, { cause: error })
        })
      throw error
    }
    crashPoint('recorded')
  }
  await lease.atomically(() => workspace.tasks.run('write', undefined, run)).finally(lease.release)
}

/** Fewer files are written before a bar could be read. */
const manyFiles = 500

/** Writes every file. One that was edited since it was planned gets the change merged in, or else nothing counts. */
async function writeWhole({ workspace }: Lease, { before, changes }: CommitEffect, task: Task): Promise<Written> {
  const store = await workspace.store()
  const { directory } = workspace.record
  const onProgress = (done: number, total: number): void => {
    if (total >= manyFiles) task.finish(`Writing files: ${done.toLocaleString('en')} of ${total.toLocaleString('en')}`)
  }
  if (changes.length >= manyFiles) {
    const going = changes.filter((change) => change.before.kind === 'folder' && change.after.kind !== 'folder')
    await (await workspace.tracker()).unwatch(going.map(({ path }) => path))
  }
  const { written, skipped } = await writeChanges(store, directory, changes, { onProgress })
  // In a folder that vanished meanwhile, every deletion looks done.
  if (!existsSync(directory))
    throw new PleachError('WriteFailedError', `Cannot write in ${directory}: the folder is gone.`)
  const missed = new Set(skipped.map(({ path }) => path))
  // A folder stays for what else it holds, which is no part of the change.
  const isEdited = (change: PathChange): boolean => missed.has(change.path) && change.before.kind !== 'folder'
  const edited = changes.filter(isEdited)
  if (edited.length === 0) return { written, skipped }

  const paths = edited.map(({ path }) => path)
  const now = await (await workspace.tracker()).snapshot(paths)
  const plan = await planRevert(store, [{ before: await snapshotWith(store, before, edited), after: before }], now)
  const failed =
    plan.conflicts.length > 0 ? plan.conflicts : (await writeChanges(store, directory, plan.changes)).skipped
  const names = listNames([...failed, ...plan.skipped].map(({ path }) => path))
  const message = `${names} changed before Pleach could write there, so the other files went back too. Nothing is lost; try again.`
  if (names) throw new PleachError('WriteFailedError', message)
  return {
    written: changes.filter((change) => !missed.has(change.path) || isEdited(change)),
    skipped: skipped.filter(({ path }) => !paths.includes(path)),
  }
}
