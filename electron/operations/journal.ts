import { messageOf } from '../../shared/errors.ts'
import type { Effect, PlainEffect } from '../db/effects.ts'
import type { JournalEntry } from '../db/operations.ts'
import { attempt } from '../system/background.ts'
import { applyCommit } from './effects/commit.ts'
import { type Circumstances, type EffectNeeds, HalfAppliedError } from './effects/step.ts'
import { typeOf } from './effects/types.ts'
import { hasCommit, noteFailure, updateLog } from './log.ts'

export type NewEntry = Omit<JournalEntry, 'next' | 'logged'>

/** Applies an operation's effects in order, each noted before it changes anything, so that a crash leaves none half done. */
export class Journal {
  readonly #needs: EffectNeeds

  constructor(needs: EffectNeeds) {
    this.#needs = needs
  }

  /** Throws why one of these cannot be applied, and writes nothing. */
  async refuse(effects: readonly PlainEffect[]): Promise<void> {
    for (const effect of effects) await typeOf(effect).refuse?.(this.#needs, effect)
  }

  carryOut(entry: NewEntry, circumstances: Circumstances = {}): Promise<void> {
    return this.#run({ ...entry, next: 0, logged: false }, circumstances)
  }

  /** At start-up, finishes what a killed host began. One that fails is reported, and stops neither the others nor the start. */
  async recover(): Promise<void> {
    const { db, background } = this.#needs
    for (const entry of db.journal.all()) {
      const [first] = entry.effects
      const finishing = this.#run(entry, {}).catch((error: unknown) => {
        // Nobody is listening yet, so it waits in Needs you.
        const branch =
          first?.type === 'landing'
            ? db.branches.inWorkspace(first.workspaceId).at(-1)
            : first?.type === 'commit' && db.branches.find(first.commit.branchId)
        if (branch)
          db.notices.add(
            { branchId: branch.id, sessionId: branch.sessionId },
            'failed',
            `Pleach stopped during "${entry.title}", and could not finish it. ${messageOf(error)}`,
          )
        throw error
      })
      await attempt(background, `Finishing "${entry.title}" after a crash`, finishing)
    }
  }

  async #run(start: JournalEntry, circumstances: Circumstances): Promise<void> {
    const { db, background } = this.#needs
    let entry = start
    const store = (change: () => Partial<JournalEntry>): void => {
      entry = db.transaction(() => {
        const changed = { ...entry, ...change() }
        const logged = { ...changed, logged: updateLog(db, changed) }
        if (logged.next < logged.effects.length) db.journal.put(logged)
        else db.journal.delete(logged.id)
        return logged
      })
    }

    for (let effect; (effect = entry.effects[entry.next]);) {
      const index = entry.next
      const step = {
        ...(effect.type === 'commit' || !hasCommit(entry) ? circumstances : {}),
        note: (noted: Effect, alongside?: () => void): void =>
          store(() => {
            alongside?.()
            return { effects: entry.effects.with(index, noted) }
          }),
        finish: (record: () => readonly PlainEffect[]): void =>
          store(() => ({ effects: [...entry.effects, ...record()], next: index + 1 })),
      }
      try {
        await (effect.type === 'commit'
          ? applyCommit(this.#needs, { ...step, effect })
          : typeOf(effect).apply(this.#needs, { ...step, effect }))
        if (entry.next === index) step.finish(() => [])
      } catch (error) {
        if (error instanceof HalfAppliedError) throw error
        // Once the files are right, or the effect is whole, what is left is tidying: its failure is reported beside the result.
        if (entry.next === index && (index === 0 || !hasCommit(entry))) {
          db.transaction(() => {
            noteFailure(db, entry)
            db.journal.delete(entry.id)
          })
          throw error
        }
        background(`Tidying up after "${entry.title}"`, Promise.reject(error as Error))
        if (entry.next === index) store(() => ({ effects: entry.effects.toSpliced(index, 1) }))
      }
    }
  }
}
