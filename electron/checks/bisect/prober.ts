import type { CheckResult } from '../../../shared/checks.ts'
import type { CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { transitionsOf } from '../../graph/manifests.ts'
import { View } from '../../graph/marks.ts'
import { resolvePlan } from '../../merge/plan.ts'
import { planRevert } from '../../merge/take-back.ts'
import { snapshotWith } from '../../snapshots/apply.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import type { Store } from '../../snapshots/store.ts'
import { filesIdOf } from '../checked-files.ts'
import type { Ask, Checks } from '../checks.ts'
import type { Subject } from '../subject.ts'
import type { Point } from './points.ts'

interface ProberNeeds {
  readonly db: Db
  readonly checks: Checks
  readonly store: Store
  /** The files that fail now. */
  readonly present: Subject
  readonly ask: Ask
  onProbe(point: Point): void
}

/** Checks the points of one search, each set of files once. */
export class Prober {
  /** Commits that broke the check and have since been reverted. They are taken out of the points that hold them. */
  readonly without = new Map<string, CommitRecord>()
  readonly #needs: ProberNeeds
  readonly #results = new Map<string, CheckResult>()

  constructor(needs: ProberNeeds) {
    this.#needs = needs
  }

  get runs(): number {
    return [...this.#results.values()].filter(({ reused }) => !reused).length
  }

  readonly passes = async (point: Point): Promise<boolean> => (await this.resultAt(point)).passed

  async resultAt(point: Point): Promise<CheckResult> {
    const { checks, store, present, ask, onProbe } = this.#needs
    const snapshot = await this.snapshotAt(point)
    const filesId = await filesIdOf(store, snapshot)
    const known = this.#results.get(filesId)
    if (known) return known
    onProbe(point)
    // With the present's line, all run in the sandbox or none does, and the sandbox cannot pass for the cause.
    const version = { ...present.version, snapshot, parents: [point.versionId, ...present.version.parents] }
    const result = await checks.run({ branch: present.branch, version }, ask)
    this.#results.set(filesId, result)
    return result
  }

  async snapshotAt({ snapshot: real, after }: Point): Promise<SnapshotId> {
    const { db, store, ask } = this.#needs
    if (this.without.size === 0) return real
    const view = new View(db, after?.id ?? null)
    let snapshot = real
    for (const { id } of [...this.without.values()].toSorted((a, b) => b.createdAt - a.createdAt)) {
      if (!view.held.has(id) || view.isReverted(id)) continue
      const plan = await planRevert(store, transitionsOf(db.manifests.of(id)), snapshot, { signal: ask.signal })
      snapshot = await snapshotWith(store, snapshot, (await resolvePlan(plan, { resolve: 'take' })).changes)
    }
    return snapshot
  }

  /** Without those that have the files of the one before. */
  async distinct(points: readonly Point[]): Promise<Point[]> {
    const ids: string[] = []
    for (const { snapshot } of points) ids.push(await filesIdOf(this.#needs.store, snapshot))
    return points.filter((_, index) => ids[index] !== ids[index - 1])
  }
}
