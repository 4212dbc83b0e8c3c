import { existsSync } from 'node:fs'
import { PleachError } from '../../../shared/errors.ts'
import type { BranchRecord } from '../../db/branches.ts'
import type { Db } from '../../db/database.ts'
import type { WorktreeEffect } from '../../db/effects.ts'
import type { Save } from '../../db/saves.ts'
import { expired } from '../../graph/manifests.ts'
import { newId } from '../../system/ids.ts'
import { present } from '../../system/present.ts'
import { examineWorktree } from '../../workspaces/save/examine.ts'
import { findLaterWork, sparingLaterWork } from '../../workspaces/save/later-work.ts'
import { removeSaved } from '../../workspaces/save/remove.ts'
import { prepareReset, resetSaved } from '../../workspaces/save/reset.ts'
import { cannotRestore, canRestore, isFolderTaken, restoreSaved } from '../../workspaces/save/restore.ts'
import { saveFirst } from '../../workspaces/save/save-first.ts'
import { forgetSave, saveWorktree } from '../../workspaces/save/save.ts'
import { replenish, startSetup } from '../../workspaces/setup/setup.ts'
import type { Task } from '../../workspaces/tasks.ts'
import type { Lease, Workspace } from '../../workspaces/workspace.ts'
import { crashPoint } from './crash-point.ts'
import type { EffectNeeds, EffectType, Step } from './step.ts'

type WorktreeStep = Step<WorktreeEffect>

export const worktreeEffect: EffectType<WorktreeEffect> = {
  async apply(needs, step) {
    const { to, begun, workspaceId } = step.effect
    const workspace = needs.workspaces.get(workspaceId)
    if (to === 'present' || (typeof to === 'object' && 'saveId' in to)) return restore(needs, workspace, step)
    if (begun) return resume(needs, workspace, step, begun.at)
    if (to !== 'removed') await reset(needs, workspace, step)
    else if (!worktreeEffect.isMoot(needs.db, step.effect) && !isInUseAgain(needs, step.effect))
      await remove(needs, workspace, step)
    needs.background('Emptying old trash', needs.trash.emptyOld())
  },

  inverse({ type, workspaceId, to, saveId = '' }) {
    return { type, workspaceId, to: to === 'removed' ? 'present' : to === 'present' ? 'removed' : { saveId } }
  },

  isMoot(db, { workspaceId, to }) {
    const { status } = db.workspaces.get(workspaceId)
    return (to === 'removed' && status === 'removed') || (to === 'present' && status === 'ready')
  },

  async refuse({ db }, effect) {
    const record = db.workspaces.get(effect.workspaceId)
    if (effect.to === 'removed' || worktreeEffect.isMoot(db, effect)) return
    saveToRestore(db, effect)
    if (effect.to !== 'present' && record.status === 'removed')
      throw cannotRestore(record.directory, 'it has been removed since. Undo its removal first.')
    if (isFolderTaken(db, record))
      throw cannotRestore(record.directory, 'something else has that folder now. Remove or move it, then undo again.')
  },
}

/** Brings back a branch's removed worktree, if that can be done. */
export function bringingBack(db: Db, { workspaceId }: BranchRecord): WorktreeEffect[] {
  return workspaceId && canRestore(db, workspaceId) ? [{ type: 'worktree', workspaceId, to: 'present' }] : []
}

function isInUseAgain({ db, locks }: EffectNeeds, { ofMerged, workspaceId }: WorktreeEffect): boolean {
  if (!ofMerged) return false
  const isBusy = db.branches.inWorkspace(workspaceId).some(({ id }) => locks.isBusy(id))
  return isBusy || db.branches.find(ofMerged)?.status !== 'merged'
}

function stopTurns({ db, locks }: EffectNeeds, { id }: Workspace): Promise<unknown> {
  return Promise.all(db.branches.inWorkspace(id).map((branch) => locks.stop(branch.id)))
}

function tell(db: Db, { id }: Workspace, news: string): void {
  for (const branch of db.branches.inWorkspace(id)) if (branch.headId) db.branches.addNews(branch.id, news)
}

const beginning = (): WorktreeEffect['begun'] => ({ step: 'begin', at: Date.now() })

function remove(needs: EffectNeeds, workspace: Workspace, { effect, signal, note }: WorktreeStep): Promise<void> {
  const { db, trash } = needs
  return saveFirst(needs, workspace, 'remove', {
    signal,
    vacate: () => stopTurns(needs, workspace),
    prepare: async () => {},
    async destroy(lease, save) {
      crashPoint('saved')
      // Hand edits since the last turn become the branch's files, so that it stays mergeable without its worktree.
      const { snapshot, head } = save
      const owners = db.branches.inWorkspace(workspace.id).filter(({ versionId }) => versionId)
      const latest = owners.flatMap((branch) => (snapshot ? { branch, id: newId(), snapshot } : []))
      for (const it of latest) await (await workspace.store()).keep(`${it.id}/version`, [it.snapshot])
      note({ ...effect, saveId: save.id, begun: beginning() }, () => {
        db.saves.put(save)
        for (const { branch, ...version } of latest) {
          db.versions.save(branch.sessionId, { ...version, head, parents: present(branch.versionId) })
          db.branches.update(branch.id, { versionId: version.id })
        }
      })
      crashPoint('journaled')
      await needs.dependencies.takeBack(workspace.record)
      await removeSaved(trash, lease, save).finally(() => {
        if (workspace.record.status !== 'removed') db.saves.update(save.id, { spent: true })
      })
      crashPoint('written')
    },
  })
}

async function reset(needs: EffectNeeds, workspace: Workspace, step: WorktreeStep): Promise<void> {
  const { db } = needs
  const env = await needs.environment(step.env)
  await saveFirst(needs, workspace, 'reset', {
    signal: step.signal,
    vacate: () => stopTurns(needs, workspace),
    prepare: (found, task) => prepareReset(db, found, env, task),
    async destroy(lease, save, commit) {
      crashPoint('saved')
      step.note({ ...step.effect, to: { commit }, saveId: save.id, begun: beginning() }, () => {
        db.saves.put(save)
        const news = `The user reset this worktree to a fresh checkout of ${commit.slice(0, 12)}.`
        tell(db, workspace, `${news} What earlier turns changed is gone, unless that commit has it.`)
      })
      crashPoint('journaled')
      await needs.dependencies.takeBack(workspace.record)
      await resetSaved(needs, lease, save, { commit, env })
      // Its files are the base's now, whatever it branched off.
      workspace.updateOrigin({ parentId: undefined })
      crashPoint('written')
      startSetup(db, workspace, env)
    },
  })
}

/** Gives up a step that a crash interrupted, where finishing it would take work that the user has done since. */
function giveUp(workspace: Workspace, what: string, cause: string): never {
  const message = `Pleach stopped during its ${what}, and has not finished it: ${cause}`
  workspace.update({ status: 'ready', message })
  throw new PleachError('RefusedError', `${workspace.record.name}: ${message}`)
}

async function hasOtherHead(workspace: Workspace, ...expected: (string | null | undefined)[]): Promise<boolean> {
  const head = await workspace.head()
  return head !== null && !expected.includes(head)
}

/** Finishes a removal or a reset after a crash. */
async function resume(needs: EffectNeeds, workspace: Workspace, { effect }: WorktreeStep, at: number): Promise<void> {
  const { db, trash } = needs
  const { to } = effect
  const save = db.saves.get(effect.saveId ?? '')
  const since = { at, snapshot: save.snapshot }
  await workspace.write({}, async (lease) => {
    if (typeof to === 'object' && 'commit' in to && to.commit) {
      const { commit } = to
      if (await hasOtherHead(workspace, save.head, commit))
        giveUp(workspace, 'reset', 'it has new commits. Undo the reset to get back what it held before.')
      const env = await needs.environment()
      await sparingLaterWork(lease, since, trash.placesOf(save).later, () =>
        resetSaved(needs, lease, save, { commit, env }),
      )
      const message = 'Its set-up failed: Pleach stopped during its reset, before any start command ran. Retry it.'
      return void workspace.update({ setup: 'failed', message })
    }
    const isThere = save.snapshot && existsSync(workspace.record.directory) && !existsSync(trash.placesOf(save).files)
    if (isThere && ((await hasOtherHead(workspace, save.head)) || (await findLaterWork(workspace, since)).size > 0)) {
      db.saves.update(save.id, { spent: true })
      giveUp(workspace, 'removal', 'its files have changed since.')
    }
    await removeSaved(trash, lease, save)
  })
}

function saveToRestore(db: Db, { workspaceId, to }: WorktreeEffect): Save {
  const save = typeof to === 'object' && 'saveId' in to ? db.saves.find(to.saveId) : db.saves.findRemoval(workspaceId)
  if (save) return save
  throw expired(`What was saved of ${db.workspaces.get(workspaceId).name} has expired.`)
}

function restore(needs: EffectNeeds, workspace: Workspace, step: WorktreeStep): Promise<void> {
  const { db, trash } = needs
  let { effect } = step
  const note = (change: Partial<WorktreeEffect>, alongside?: () => void): void =>
    step.note((effect = { ...effect, ...change }), alongside)

  return workspace.replace(async () => {
    const { begun, to } = effect
    if (worktreeEffect.isMoot(db, effect)) return
    if (!begun) await worktreeEffect.refuse?.(needs, effect)
    const save = saveToRestore(db, effect)
    if (save.spent) return
    const env = await needs.environment(step.env)
    if (to !== 'present') await stopTurns(needs, workspace)

    const run = async (lease: Lease, task: Task): Promise<boolean> => {
      task.finish('Putting its files back')
      let replaced = db.saves.find(effect.saveId ?? null)
      const onRefill = (): void => note({ begun: { step: 'refill', at: Date.now() } })
      const from = begun?.step ?? 'begin'
      const refill = (): Promise<void> => restoreSaved(needs, lease, { save, replaced, env, from, onRefill })
      if (begun) {
        if (replaced && (await hasOtherHead(workspace, save.head, replaced.head)))
          giveUp(workspace, 'undo', 'it has new commits. Undo again to go on.')
        const snapshot = begun.step === 'begin' ? (replaced?.snapshot ?? null) : null
        return sparingLaterWork(lease, { at: begun.at, snapshot }, trash.placesOf(save).later, refill)
      }
      if (to !== 'present') {
        const found = await examineWorktree(needs, 'reset', workspace)
        if (!found.intact)
          throw cannotRestore(found.record.directory, 'its folder or its git entry is gone. Put that back first.')
        replaced = await saveWorktree(lease, found, 'reset')
      }
      // After a failed attempt, the first save is the one that holds the user's work.
      note({ saveId: effect.saveId ?? replaced?.id, begun: beginning() }, () => {
        if (!replaced) return
        db.saves.put(replaced)
        const news = 'The user undid or redid a reset of this worktree'
        tell(db, workspace, `${news}, so its files and its HEAD are as they were before that.`)
      })
      if (replaced) await needs.dependencies.takeBack(workspace.record)
      await refill()
      return false
    }
    const hadLaterWork = await workspace.evacuate(undefined, (lease) =>
      workspace.tasks.run('restore', undefined, (task) => run(lease, task)),
    )
    step.finish(() => [])
    // A save that did not come back whole may hold the only copy of something.
    if (!hadLaterWork && !workspace.record.message && !(await trash.hasLateArrivals(save)))
      await forgetSave(needs, workspace, save)
    await replenish(db, workspace, env)
  })
}
