import { PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import type { LandingEffect } from '../../db/effects.ts'
import { landingNote } from '../../git/landings.ts'
import { checkMove, findCheckoutOf, moveBranch, type BranchMove } from '../../git/move-branch.ts'
import { readRefs, resolveCommit, tipOf } from '../../git/refs.ts'
import type { Lease } from '../../workspaces/workspace.ts'
import { crashPoint } from './crash-point.ts'
import type { EffectNeeds, EffectType } from './step.ts'

export const landingEffect: EffectType<LandingEffect> = {
  async apply(needs, step) {
    const { effect } = step
    const move = moveOf(needs.db, effect)
    const env = await needs.environment(step.env)
    const run = async (): Promise<void> => {
      await refuseLateUndo(move, effect)
      step.note(effect)
      crashPoint('journaled')
      const reason = effect.undoes ? `pleach: undo landing ${effect.branch}` : landingNote(effect.branch, effect.tip)
      await moveBranch(move, reason, { env })
      crashPoint('written')
    }
    const runWhole = (lease?: Lease): Promise<void> => (lease ? lease.atomically(run) : run())
    await (step.lease ? runWhole(step.lease) : writeInCheckoutOf(needs, move, step, runWhole))
  },

  inverse: (effect) => ({ ...effect, from: effect.to, to: effect.from, undoes: !effect.undoes }),

  // Only git knows where the base is, so `refuse` looks.
  isMoot: () => false,

  async refuse({ db, environment }, effect) {
    const move = moveOf(db, effect)
    if ((await tipOf(move.repository, move.branch)) === move.to) return
    if (!(await resolveCommit(move.repository, move.to)))
      throw new PleachError('ExpiredError', `Cannot move ${move.branch}: git no longer has the commit ${move.to}.`)
    await refuseLateUndo(move, effect)
    await checkMove(move, { env: await environment() })
  },
}

/** Runs `job` as the one writer where a branch is checked out. There is no lease if that is in no workspace. */
export async function writeInCheckoutOf<Result>(
  { db, workspaces }: Pick<EffectNeeds, 'db' | 'workspaces'>,
  { repository, branch }: Pick<BranchMove, 'repository' | 'branch'>,
  options: { readonly stopRunning?: boolean },
  job: (lease?: Lease) => Promise<Result>,
): Promise<Result> {
  const directory = await findCheckoutOf(repository, branch)
  const holder = directory && db.workspaces.at(directory)
  return holder ? workspaces.get(holder.id).write(options, job) : job()
}

/** The repository is looked up each time, since the project may have moved. */
function moveOf(db: Db, { workspaceId, base, from, to }: LandingEffect): BranchMove {
  const workspace = db.workspaces.get(workspaceId)
  const repository = db.workspaces.repositoryOf(workspace)
  if (repository) return { repository, branch: base, from, to }
  throw new PleachError('WorktreeNotGitError', `Cannot move ${base}: ${workspace.name} has no git repository any more.`)
}

/** Once others have a landing, moving the base back would not take it from them. */
async function refuseLateUndo({ repository }: BranchMove, effect: LandingEffect): Promise<void> {
  const { undoes, branch, base, tip, from: result } = effect
  if (!undoes) return
  // A fast-forward made no commit of its own, and the branch's commits are free to be anywhere else.
  const patterns = result === tip ? [`refs/remotes/*/${base}`, `refs/heads/${base}`] : ['refs/remotes', 'refs/heads']
  const fields = ['refname:rstrip=-2', 'refname:lstrip=2', 'objectname']
  const holders = await readRefs(repository, fields, [`--contains=${result}`, ...patterns])
  const [, pushed] = holders.find(([kind]) => kind === 'refs/remotes') ?? []
  const [, builtOn] = holders.find(([, , commit]) => commit !== result) ?? []
  const cause = pushed ? `it has been pushed to ${pushed}` : builtOn && `${builtOn} has been built on it`
  if (!cause) return
  throw new PleachError(
    'RefusedError',
    `Cannot undo the landing of ${branch}: ${cause}. Nothing was changed. To take it back, use "git revert" on ${base}.`,
  )
}
