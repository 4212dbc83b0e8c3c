import type { Breakage } from '../../shared/checks.ts'
import { hasCode } from '../../shared/errors.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { BranchLocks } from '../graph/branch-locks.ts'
import { isOpen } from '../graph/forecast.ts'
import { owningBranch } from '../graph/marks.ts'
import type { Background } from '../system/background.ts'
import type { Variables } from '../system/environment.ts'
import type { Events } from '../system/events.ts'
import { Locks } from '../system/locks.ts'
import type { Ask, Checks } from './checks.ts'
import { checkInForce } from './command.ts'
import { branchSubject, type SubjectNeeds } from './subject.ts'
import { findBreakages } from './trials.ts'

interface OutlookNeeds extends SubjectNeeds {
  readonly checks: Checks
  readonly locks: BranchLocks
  readonly events: Events
  readonly background: Background
  /** Aborts when the host leaves. */
  readonly leaving: AbortSignal
}

/** It stays when it has ended, so that it is not done again until its files change. */
interface Errand {
  readonly stop: AbortController
  readonly breakages: Breakage[]
  /** The branches whose merges it is trying. */
  trying: readonly string[]
}

/** Null for an errand that may go on, but not begin. */
type Work = ((ask: Pick<Ask, 'env' | 'signal' | 'inBackground'>, errand: Errand) => Promise<unknown>) | null

function isFinished(branch: BranchRecord): boolean {
  return isOpen(branch) && ['done', 'idle'].includes(branch.status) && branch.files.length > 0
}

/** The checks that start by themselves: of each finished branch, and of the merges that may follow. */
export class Outlook {
  readonly #needs: OutlookNeeds
  /** Of each session that has a finished branch, by a name that changes with the files. */
  readonly #errands = new Map<string, Map<string, Errand>>()
  /** Of whoever last sent a message in a session, since the project's tools may be on no other PATH. */
  readonly #environments = new Map<string, Variables>()
  readonly #rounds = new Locks()

  constructor(needs: OutlookNeeds) {
    this.#needs = needs
    needs.events.subscribe(({ type }) => {
      if (type !== 'project.changed' && type !== 'project.closed' && !type.endsWith('.deleted')) return
      for (const sessionId of this.#errands.keys()) this.renew(sessionId)
    })
  }

  breakagesOf(sessionId: string): Breakage[] {
    const found = [...(this.#errands.get(sessionId)?.values() ?? [])].flatMap(({ breakages }) => breakages)
    return found.filter(({ checkId }) => this.#needs.checks.stateOf(checkId)?.status !== 'passed')
  }

  tryingIn(sessionId: string): string[] {
    return [...(this.#errands.get(sessionId)?.values() ?? [])].flatMap(({ trying }) => trying)
  }

  /** Starts the checks that a session's present files call for, and ends those that no longer matter. */
  renew(sessionId: string, env?: Variables): void {
    const { db, background, leaving } = this.#needs
    if (leaving.aborted) return
    if (env) this.#environments.set(sessionId, env)
    const round = async (): Promise<void> => {
      const ids = db.branches.of(sessionId).map(({ id }) => id)
      const wanted = await this.#plan(sessionId).catch((error: unknown) => {
        if (!leaving.aborted && ids.every((id) => db.branches.find(id))) throw error
      })
      if (!leaving.aborted) this.#follow(sessionId, wanted ?? new Map())
    }
    background('Planning checks', this.#rounds.run(sessionId, round))
  }

  async #plan(sessionId: string): Promise<Map<string, Work>> {
    const needs = this.#needs
    const { db, checks, files, locks, events } = needs
    const wanted = new Map<string, Work>()
    const finished = db.branches.of(sessionId).filter(isFinished)
    const projectId = finished[0] && db.sessions.projectIdOf(finished[0])
    const command = projectId && db.projects.isOpen(projectId) && (await checkInForce(db, projectId)).command
    if (!command) return wanted

    const byTarget = Map.groupBy(finished, ({ id, parentBranchId }) => owningBranch(db, parentBranchId ?? id).id)
    for (const [intoId, branches] of byTarget) {
      const target = await branchSubject(needs, intoId)
      const sources = await Promise.all(branches.flatMap(({ id }) => (id === intoId ? [] : branchSubject(needs, id))))
      const names = [`${intoId} ${await checks.idOf(target, command)}`]
      for (const source of sources) {
        const name = `${source.branch.id} ${await checks.idOf(source, command)}`
        names.push(name)
        wanted.set(name, (ask) => checks.runUnasked(source, { ...ask, command }))
      }
      const tryMerges: Work = async (ask, errand) => {
        const announce = (): void => events.emit('breakages.changed', projectId, { sessionId })
        errand.trying = sources.map(({ branch }) => branch.id)
        announce()
        try {
          const store = await files.store(target.branch)
          for await (const breakage of findBreakages({ db, checks, store }, target, sources, { ...ask, command })) {
            errand.breakages.push(breakage)
            announce()
          }
        } finally {
          errand.trying = []
          announce()
        }
      }
      wanted.set(names.join(), locks.isBusy(intoId) ? null : tryMerges)
    }
    return wanted
  }

  #follow(sessionId: string, wanted: ReadonlyMap<string, Work>): void {
    const { db, events, background, leaving } = this.#needs
    const session = db.sessions.find(sessionId)
    const errands = this.#errands.get(sessionId) ?? new Map<string, Errand>()
    for (const [name, { stop, breakages }] of errands) {
      if (wanted.has(name)) continue
      stop.abort()
      errands.delete(name)
      if (session && breakages.length > 0) events.emit('breakages.changed', session.projectId, { sessionId })
    }
    for (const [name, work] of wanted) {
      if (!work || errands.has(name)) continue
      const errand = { stop: new AbortController(), breakages: [], trying: [] }
      errands.set(name, errand)
      const signal = AbortSignal.any([errand.stop.signal, leaving])
      const working = work({ env: this.#environments.get(sessionId), signal, inBackground: true }, errand)
      background(
        'Checking a branch',
        working.catch((error: unknown) => {
          if (!signal.aborted && !hasCode(error, 'CancelledError', 'NotFoundError')) throw error
        }),
      )
    }
    if (db.branches.of(sessionId).some(isFinished)) this.#errands.set(sessionId, errands)
    else for (const known of [this.#errands, this.#environments]) known.delete(sessionId)
  }
}
