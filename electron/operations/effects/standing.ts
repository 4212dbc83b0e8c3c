import { isDeepStrictEqual } from 'node:util'
import type { StandingEffect } from '../../db/effects.ts'
import { setStanding, standingOf } from '../../graph/standing.ts'
import type { EffectType } from './step.ts'

export const standingEffect: EffectType<StandingEffect> = {
  async apply({ db, locks }, { effect, note, finish }) {
    const { branchId, from, to } = effect
    if (standingEffect.isMoot(db, effect)) return
    if (to === 'discarded') {
      note(effect)
      await locks.stop(branchId, 'discarded')
    } else if (locks.isBusy(branchId)) return
    finish(() => {
      setStanding(db, branchId, to)
      const { kind, label, parentBranchId } = db.branches.get(branchId)
      if (kind !== 'sub-agent' || !parentBranchId || effect.byModel) return []
      if (to === 'discarded' && from === 'open')
        db.branches.addNews(parentBranchId, `The user discarded the sub-agent "${label}". Do not merge its branch.`)
      if (from === 'discarded' && to === 'open')
        db.branches.addNews(parentBranchId, `The user restored the sub-agent "${label}".`)
      return []
    })
  },

  inverse: (effect) => ({ ...effect, from: effect.to, to: effect.from, byModel: false }),

  isMoot(db, { branchId, from }) {
    const branch = db.branches.find(branchId)
    return !branch || !isDeepStrictEqual(standingOf(branch), from)
  },
}
