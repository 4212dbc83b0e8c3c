import { hash } from 'node:crypto'
import { compact } from 'es-toolkit'
import type { PlanOptions } from '../../shared/contract/operations.ts'
import { PleachError } from '../../shared/errors.ts'
import { foldRenames } from '../../shared/renames.ts'
import type { Outcome } from '../../shared/sessions.ts'
import type { Db } from '../db/database.ts'
import type { CommitEffect } from '../db/effects.ts'
import { describeGit } from '../git/state/describe.ts'
import { countFiles, listNames } from '../graph/file-lists.ts'
import { type Plan, resolvePlan, toFileDiffs } from '../merge/plan.ts'
import { withRenames } from '../merge/renames.ts'
import { ancestorsOf } from '../snapshots/paths.ts'
import { present } from '../system/present.ts'
import type { OperationCommit, Proposal, Scene } from './proposal.ts'

export interface Preview<Made> {
  readonly outcome: Outcome
  readonly commit: Made
  /** What to apply. A conflict, a stale plan, or nothing worth a commit has none. */
  readonly effect?: CommitEffect
  readonly leaving?: Proposal['leaving']
}

/** The plan without the unsure changes that the user keeps. */
async function withoutKept(plan: Plan, { unsure: choice, keep = [] }: PlanOptions): Promise<Plan> {
  const paths = plan.unsure?.paths ?? []
  const [named, known] = [new Set(keep), new Set(paths.flatMap((path) => [path, ...ancestorsOf(path)]))]
  // A name that is mistyped would have the file that was meant taken back.
  const unknown = keep.find((path) => !known.has(path))
  if (unknown !== undefined) {
    const message = `Cannot keep ${unknown}: it is not among the changes that may be yours. A dry run lists them.`
    throw new PleachError('InvalidInputError', message)
  }
  const kept = paths.filter((path) => choice === 'keep' || [path, ...ancestorsOf(path)].some((it) => named.has(it)))
  return plan.unsure && kept.length > 0 ? plan.unsure.keeping(new Set(kept)) : plan
}

/** What a request comes to with the files as they are now. It writes nothing. */
export async function preview<Made extends OperationCommit>(
  scene: Scene,
  { options, propose }: { options: PlanOptions; propose(scene: Scene): Promise<Proposal<Made>> },
): Promise<Preview<Made>> {
  const proposal = await propose(scene)
  const { before, plan: proposed, commit: draft, sources = [], carried = [] } = proposal
  const { parentIds, previousHeadId } = draft
  const { stays, ...git } = proposal.git ?? { changes: [], head: '', stays: [] }
  const { shown, leaving = [] } = proposal
  const unsure = [...(proposed.unsure?.paths ?? [])]
  const seen = [proposed.changes, proposed.conflicts, proposed.skipped, git, stays, parentIds, previousHeadId, shown]
  const name = hash('sha256', JSON.stringify([...seen, unsure]))
  const isStale = options.plan !== undefined && options.plan !== name
  // Choices that were made for another plan may not fit this one.
  const chosen = isStale ? proposed : await withoutKept(proposed, options)
  const { changes, conflicts, skipped } = isStale ? proposed : await resolvePlan(chosen, options)
  const files = await withRenames(scene.store, changes, scene.signal)
  const projectId = scene.db.sessions.projectIdOf(draft)
  const [lines, left] = [describeGit(git.changes), [...skipped, ...stays]]
  const stops = scene.leftovers(leaving)
  const plan = { plan: name, parentIds, files, git: lines, conflicts, unsure, stops, skipped: left }
  const outcome = { id: null, operationId: null, ...plan, projectId }
  const answer = (status: Outcome['status'], text: string): Preview<Made> => ({
    outcome: { ...outcome, status, text },
    commit: draft,
  })
  if (isStale) return answer('stale', 'Something has changed since the preview, so nothing was written.')
  const disputes = `${countFiles(conflicts.length)} ${conflicts.length === 1 ? 'conflicts' : 'conflict'}`
  if (conflicts.length > 0) return answer('conflict', `${disputes}, so nothing was written.`)
  if (unsure.length > 0 && !options.unsure) {
    const doubt = `${countFiles(unsure.length)} changed while a command ran, and Pleach cannot tell by whom`
    return answer('conflict', `${doubt}, so nothing was written.`)
  }
  const alsoGit = lines.length > 0 ? " and git's state" : ''
  if (options.dryRun) return answer('preview', `${countFiles(foldRenames(files).length)}${alsoGit} would change.`)

  const written = new Set(changes.map(({ path }) => path))
  const disputed = chosen.conflicts.map(({ path }) => path)
  const kept = new Set([...disputed, ...skipped.map(({ path }) => path)].filter((path) => !written.has(path)))
  const choices = { changes, kept, movesGit: git.changes.length > 0 }
  const idle = proposal.whyIdle?.(choices)
  if (idle) return answer('applied', idle)

  const amended = { ...draft, ...proposal.amend?.(choices) }
  const resolved = disputed.filter((path) => written.has(path))
  const narration = [
    amended.narration,
    kept.size > 0 && `These files were left as they were: ${listNames([...kept])}.`,
    resolved.length > 0 &&
      `These files conflicted, and hold what was chosen for them, which may be conflict markers: ${listNames(resolved)}.`,
    lines.length > 0 && `In git: ${lines.join('; ')}.`,
    ...stays.map(({ path, reason }) => `Not taken back, ${path}. ${reason}`),
  ]
  const told = { text: `${draft.title}.`, git: lines, uncovered: left, narration: compact(narration).join('\n') }
  const commit = { ...amended, ...told }
  const versionParents = proposal.versionParents ?? present(scene.branch.versionId)
  const effect = { type: 'commit', commit, before, changes, git, carried, sources, versionParents } as const
  return { ...answer('preview', ''), commit, effect, leaving }
}

/** What was really written, from the commit that records it. */
export function appliedOutcome(db: Db, planned: Outcome, id: string, operationId: string): Outcome {
  const { title, git, uncovered: skipped } = db.commits.get(id)
  const renamed = new Map(planned.files.filter((file) => file.renamedFrom).map((file) => [file.path, file]))
  const written = toFileDiffs(db.manifests.of(id).flatMap(({ changes }) => changes))
  const files = written.map((file) => renamed.get(file.path) ?? file)
  const what = compact([files.length > 0 && countFiles(foldRenames(files).length), git.length > 0 && "git's state"])
  const changed = `${what.join(' and ') || 'no files'} changed`
  const text = `${title}: ${changed}${skipped.length > 0 ? `, ${skipped.length} left alone` : ''}.`
  return { ...planned, id, operationId, status: 'applied', text, files, skipped }
}
