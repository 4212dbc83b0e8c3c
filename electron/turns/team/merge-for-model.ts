import type { MergeInput, MergeOutcome } from '../../../shared/contract/operations.ts'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Resolution } from '../../../shared/files.ts'
import type { MergeRequest } from '../../agents/turn.ts'
import { withCheckOutput } from '../../checks/checked-merge.ts'
import type { HeldBranch } from '../../graph/branch-locks.ts'
import { listFiles, listNames } from '../../graph/file-lists.ts'
import { merge } from '../../operations/kinds/merge.ts'
import { mergeAndDescribe, unasked, withLeftOut } from '../merging.ts'
import { onlyPlans, type Message } from '../message.ts'
import type { TurnNeeds } from '../needs.ts'
import { describeConflict, toResolution } from './conflicts.ts'
import { findSubAgent } from './relatives.ts'
import { secretsOf } from './secrets.ts'

const mostDescribed = 10

/** Merges as the model asked in the turn `turnId`, and answers with what to tell it. */
export async function mergeForModel(
  needs: TurnNeeds,
  held: HeldBranch,
  message: Message,
  turnId: string,
  { branches, choices }: MergeRequest,
): Promise<string> {
  const { db } = needs
  const { signal } = message.stop
  // A merge that writes nothing has no card, and its call looks as if it had worked.
  const noted = (text: string): string => {
    const parts = db.messages.partsOf(turnId)
    db.messages.savePart(turnId, parts.length, { type: 'notice', step: parts.at(-1)?.step ?? 0, text })
    db.touch({ table: 'commits', id: turnId })
    return text
  }
  if (onlyPlans(db, message)) return noted('Plan mode is on, so nothing was merged.')
  try {
    const ids = branches.map((name) => findSubAgent(db, held.branchId, name, 'read').id)
    const plain = unasked(db, held.branchId, ids, message.runner.env)
    const input = choices.length > 0 ? await resolving(needs, plain, choices, signal) : plain
    const outcome = await mergeAndDescribe(needs, input, { held, signal, unasked: true })
    if (!outcome.id && outcome.status !== 'conflict') noted(outcome.text)
    if (outcome.status === 'applied') return `${withLeftOut(outcome)}\nGo on with the user's request.`
    if (outcome.status === 'check-failed') return withCheckOutput(outcome)
    if (outcome.status === 'stale') return 'The files changed meanwhile, so nothing was written. Merge again.'
    noted(`The merge conflicts in ${listNames(outcome.conflicts.map(({ path }) => path))}, so nothing was written.`)
    return await describeConflicts(needs, message, outcome)
  } catch (error) {
    return noted(`The merge failed and nothing was written: ${messageOf(error)}`)
  }
}

async function resolving(
  needs: TurnNeeds,
  input: MergeInput,
  choices: MergeRequest['choices'],
  signal: AbortSignal,
): Promise<MergeInput> {
  const { conflicts, plan } = await merge(needs, { ...input, dryRun: true }, { signal })
  const store = await needs.files.store(needs.db.branches.get(input.into))
  const resolutions: [string, Resolution][] = []
  for (const choice of choices) {
    const conflict = conflicts.find(({ path }) => path === choice.path)
    const those = listNames(conflicts.map(({ path }) => path)) || 'none'
    if (!conflict) throw new PleachError('InvalidInputError', `${choice.path} has no conflict. These do: ${those}.`)
    resolutions.push([choice.path, await toResolution(store, conflict, choice)])
  }
  return { ...input, plan, resolutions: Object.fromEntries(resolutions) }
}

async function describeConflicts(
  needs: TurnNeeds,
  { input, runner }: Message,
  { conflicts, files }: MergeOutcome,
): Promise<string> {
  const branch = needs.db.branches.get(input.branchId)
  const store = await needs.files.store(branch)
  const paths = conflicts.map(({ path }) => path)
  const { hidden, mask } = await secretsOf(needs, branch, paths, runner.env)
  const described = conflicts.slice(0, mostDescribed).map((it) => describeConflict(store, it, hidden.includes(it.path)))
  return [
    'The merge conflicts, so nothing was written. Call merge_branches again with `resolve` for every file, or leave it to the user, who can resolve it in the graph.',
    await mask((await Promise.all(described)).join('\n')),
    paths.length > mostDescribed && `Also in conflict: ${listNames(paths.slice(mostDescribed))}`,
    `Without conflict: ${listFiles(files)}`,
  ]
    .filter(Boolean)
    .join('\n')
}
