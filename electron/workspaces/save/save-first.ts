import { PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import type { Save } from '../../db/saves.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Home } from '../../system/home.ts'
import type { Task } from '../tasks.ts'
import type { Lease, Workspace } from '../workspace.ts'
import { cannot, type Examined, examineWorktree, type Verb } from './examine.ts'
import { forgetSave, saveWorktree } from './save.ts'
import type { Trash } from './trash.ts'

interface Steps<Prepared> {
  /** Cancels the work until its destruction begins. */
  readonly signal?: AbortSignal
  prepare(found: Examined, task: Task): Promise<Prepared>
  /** Ends the turns in the worktree. It runs after all that is slow or may be refused. */
  vacate(): Promise<unknown>
  destroy(lease: Lease, save: Save, prepared: Prepared): Promise<void>
}

/**
 * The course of a removal and of a reset: `prepare` and a first backup while everything still runs, so that a cancel
 * disturbs nothing; then the save; and only then `destroy`, which cannot be cancelled.
 */
export function saveFirst<Prepared>(
  needs: { db: Db; home: Home; trash: Trash },
  workspace: Workspace,
  verb: Verb,
  steps: Steps<Prepared>,
): Promise<void> {
  return workspace.tasks.run(verb, steps.signal, async (task) => {
    try {
      const found = await examineWorktree(needs, verb, workspace)
      const prepared = await steps.prepare(found, task)
      task.step('Saving its files')
      // Its files may be changing. A failure that lasts is reported by the save itself.
      if (found.intact && found.record.status === 'ready')
        await unlessAborted(Promise.allSettled([workspace.read((tracker) => tracker.snapshot())]), task.signal)
      task.step('Stopping its processes')
      await workspace.replace(async () => {
        await steps.vacate()
        await workspace.evacuate(task.signal, async (lease) => {
          // Again, since stopping a creation takes its folder and branch away.
          const target = await examineWorktree(needs, verb, workspace)
          if (verb === 'remove') workspace.update({ status: 'removing' })
          try {
            task.step('Saving its commits and changes')
            const save = await saveWorktree(lease, target, verb)
            if (task.signal.aborted) await forgetSave(needs, workspace, save)
            task.finish('Finishing')
            await steps.destroy(lease, save, prepared)
          } finally {
            if (workspace.record.status === 'removing') workspace.update({ status: target.record.status })
          }
        })
      })
    } catch (error) {
      const { name, directory } = workspace.record
      if (!task.cancelled()) throw cannot(verb, directory, error)
      const noun = verb === 'remove' ? 'removal' : 'reset'
      throw new PleachError('CancelledError', `The ${noun} of ${name} was cancelled. Its files are as they were.`)
    }
  })
}
