import type { PlanOptions } from '../../shared/contract/operations.ts'
import { PleachError } from '../../shared/errors.ts'
import type { Choice } from '../../shared/files.ts'
import type { Outcome } from '../../shared/sessions.ts'
import { holdsAgentsWork } from '../graph/agents-work.ts'
import type { Db } from '../db/database.ts'
import type { Asker, OperationRecord } from '../db/operations.ts'
import { type BranchFiles, workspaceOf } from '../graph/branch-files.ts'
import type { BranchLocks, HeldBranch } from '../graph/branch-locks.ts'
import type { Forecasts } from '../graph/forecast.ts'
import { View } from '../graph/marks.ts'
import { unlessAborted } from '../system/abort.ts'
import { newId } from '../system/ids.ts'
import { Locks } from '../system/locks.ts'
import { present } from '../system/present.ts'
import type { WorktreeMaker } from '../workspaces/create/maker.ts'
import { installOffer, noteLocks } from '../workspaces/dependencies/lock-notes.ts'
import { canRestore } from '../workspaces/save/restore.ts'
import { whenSetUp } from '../workspaces/setup/setup.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import type { Circumstances } from './effects/step.ts'
import { gitScene } from './git-scene.ts'
import type { Journal } from './journal.ts'
import { effectsToMove, moveInLog, operationFor } from './log.ts'
import { appliedOutcome, preview, type Preview } from './preview.ts'
import type { OperationCommit, Proposal, Scene } from './proposal.ts'

interface RunNeeds {
  readonly db: Db
  readonly locks: BranchLocks
  readonly files: BranchFiles
  readonly workspaces: Workspaces
  readonly maker: WorktreeMaker
  readonly journal: Journal
  readonly forecasts: Forecasts
  /** Aborts when the host leaves. */
  readonly leaving: AbortSignal
}

export interface LogMove {
  readonly type: 'undo' | 'redo'
  readonly operationId: string
}

/** A change to one branch's files and conversation. */
export interface BranchRequest<Made extends OperationCommit> {
  /** An id, unless the caller holds the branch already. */
  readonly branch: string | HeldBranch
  readonly options: PlanOptions & { readonly askedFrom?: string }
  /** Ends the waiting and the planning, never a write. */
  readonly signal?: AbortSignal
  /** An undo or a redo moves through the undo log. Anything else adds to it. */
  readonly move?: LogMove
  propose(scene: Scene): Promise<Proposal<Made>>
}

export interface Performed<Made> {
  readonly outcome: Outcome
  readonly commit: Made
}

/** The one path of every operation. A kind says what it would do; preview, locks, journal and log are here. */
export class Operations {
  /** By project, so that each undo or redo picks its operation after the one before has ended. Taken before a branch. */
  readonly #moves = new Locks()
  readonly #needs: RunNeeds

  constructor(needs: RunNeeds) {
    this.#needs = needs
  }

  /** Holds the branch and its workspace, snapshots the present, plans, and has the journal write and record. */
  async change<Made extends OperationCommit>(request: BranchRequest<Made>): Promise<Performed<Made>> {
    const { db, locks, journal, forecasts } = this.#needs
    const { branch, options, signal, move } = request
    const branchId = typeof branch === 'string' ? branch : branch.branchId
    const look = async (): Promise<Preview<Made>> =>
      preview(await this.scene(branchId, signal, options.resolve), request)
    if (options.dryRun) return look()
    if (typeof branch === 'string') {
      await locks.requireIdle(branchId, options.stopRunning)
      return locks.hold(branchId, (held) => this.change({ ...request, branch: held }))
    }

    const decline = (declined: Preview<Made>): Performed<Made> => {
      if (move && declined.outcome.status === 'applied') pass(db, move)
      return declined
    }
    // A request that comes to nothing must not leave a worktree behind.
    const early = workspaceOf(db, db.branches.get(branchId)) ? null : await look()
    if (early && !early.effect) return decline(early)
    const workspace = await this.ensureWorkspace(branch, { signal })
    return workspace.write(options, async (lease) => {
      const { projectId, name, status } = workspace.record
      if (status !== 'ready')
        throw new PleachError('BusyError', `${name} was removed meanwhile. Nothing was written; try again.`)
      let planned = await look()
      const { stops } = planned.outcome
      if (planned.leaving?.length && (await workspace.stopLeftovers(planned.leaving))) planned = await look()
      if (!planned.effect) return decline(planned)
      const { id, title } = planned.commit
      const log = move ?? {
        type: 'add',
        operation: operationFor(db, planned.commit, options.askedFrom ?? workspace.id),
      }
      const paths = planned.effect.changes.map(({ path }) => path)
      const changesLocks = noteLocks(db, workspace.record, paths)
      await journal.carryOut({ id, projectId, title, effects: [planned.effect], log }, { lease })
      forecasts.follow(planned.commit)
      const outcome = appliedOutcome(db, { ...planned.outcome, stops }, id, move?.operationId ?? id)
      const offer = changesLocks && installOffer(db, workspace.record)
      const advice = offer ? ` To install what ${offer.lockFiles.join(' and ')} now lists: ${offer.command}` : ''
      return { commit: planned.commit, outcome: { ...outcome, text: outcome.text + advice } }
    })
  }

  /** Applies an operation that makes no commit, and answers with its id. */
  async perform(operation: OperationRecord, circumstances?: Circumstances): Promise<string> {
    const { id, projectId, title, effects } = operation
    await this.#needs.journal.carryOut(
      { id, projectId, title, effects, log: { type: 'add', operation } },
      circumstances,
    )
    this.#renewForecast(operation)
    return id
  }

  /** Undoes or redoes an operation that made no commit. */
  async invert(operation: OperationRecord, type: LogMove['type'], { dryRun, stopRunning }: PlanOptions): Promise<void> {
    const { id: operationId, projectId, title } = operation
    const effects = effectsToMove(operation)
    await this.#needs.journal.refuse(effects)
    if (dryRun) return
    await this.#needs.journal.carryOut(
      { id: newId(), projectId, title, effects, log: { type, operationId } },
      { stopRunning },
    )
    this.#renewForecast(operation)
  }

  inTurn<Result>(asker: Asker, job: () => Promise<Result>): Promise<Result> {
    return this.#moves.run(asker.workspaceId ?? asker.projectId, job)
  }

  /** Removes a worktree that Pleach made for its own use. Nobody would undo that, so the log does not get it. */
  async throwAway(workspace: Workspace): Promise<void> {
    const { id: workspaceId, projectId, name } = workspace.record
    const effects = [{ type: 'worktree', workspaceId, to: 'removed' } as const]
    await this.#needs.journal.carryOut({ id: newId(), projectId, title: `Removing ${name}`, effects, log: null })
  }

  async scene(branchId: string, cancel?: AbortSignal, resolve?: Choice): Promise<Scene> {
    const { db, files, workspaces, leaving } = this.#needs
    await files.verified(branchId)
    const branch = db.branches.get(branchId)
    const basics = { branch, store: await files.store(branch), signal: AbortSignal.any(present(cancel, leaving)) }
    return {
      ...basics,
      db,
      resolve,
      view: new View(db, branch.headId),
      present: (include) => files.present(branchId, include),
      leftovers: (ids) => (branch.workspaceId ? workspaces.get(branch.workspaceId).leftovers(ids) : []),
      presentOf: (id) => files.verified(id).then(() => files.present(id)),
      ...gitScene(db, workspaces, basics),
    }
  }

  /** The branch's workspace, ready for work. A removed worktree comes back, with its commits and its ignored files. */
  async ensureWorkspace({ branchId }: HeldBranch, { env, signal }: Circumstances = {}): Promise<Workspace> {
    const { db, files, workspaces, maker, journal } = this.#needs
    const { workspaceId } = db.branches.get(branchId)
    const earlier = workspaceId ? workspaces.get(workspaceId) : null
    // What a start command writes must not count as a turn's.
    await earlier?.ready(signal)
    if (earlier && canRestore(db, earlier.id)) {
      const { projectId, name } = earlier.record
      const effects = [{ type: 'worktree', workspaceId: earlier.id, to: 'present' } as const]
      await journal.carryOut({ id: newId(), projectId, title: `Bringing back ${name}`, effects, log: null }, { env })
    }
    const branch = db.branches.get(branchId)
    if (earlier && workspaceOf(db, branch)) return earlier

    const isNamed = branch.kind === 'sub-agent' || branch.kind === 'fork'
    const version = db.versions.get(branch.versionId)
    const head = branch.headId ? db.commits.get(branch.headId) : null
    // The turn that waits for this worktree has written nothing yet.
    const headId =
      head?.status === 'running' && head.branchId === branchId ? (head.parentIds[0] ?? null) : branch.headId
    const workspace = await maker.create({
      projectId: db.sessions.projectIdOf(branch),
      name: branch.kind === 'main' ? undefined : branch.label,
      // Git may still have the branch of its earlier worktree.
      branch: isNamed ? `${branch.name}${earlier ? `_${newId().slice(0, 4)}` : ''}` : undefined,
      from: await files.parentage(branch, version),
      fromAgent: holdsAgentsWork(db, { branch: { ...branch, headId }, version }),
      env,
    })
    db.transaction(() => {
      db.branches.update(branchId, { workspaceId: workspace.id })
      if (branch.kind === 'main') db.sessions.update(branch.sessionId, { workspaceId: workspace.id })
    })
    await unlessAborted(whenSetUp(workspace), signal)
    return workspace
  }

  #renewForecast({ sessionId }: OperationRecord): void {
    if (sessionId) this.#needs.forecasts.renewSoon(sessionId)
  }
}

/** An undo that finds nothing to write leaves the mark as it is, and must not stand in the way of the next. */
function pass(db: Db, { type, operationId }: LogMove): void {
  db.transaction(() => moveInLog(db, operationId, type, { passed: type === 'undo' }))
}
