import { setTimeout as sleep } from 'node:timers/promises'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { MergeInput, MergeOutcome } from '../../shared/contract/operations.ts'
import { messageOf, PleachError } from '../../shared/errors.ts'
import type { TurnResult } from '../../shared/sessions.ts'
import { checkedMerge, withCheckOutput } from '../checks/checked-merge.ts'
import type { Db } from '../db/database.ts'
import type { HeldBranch } from '../graph/branch-locks.ts'
import { listFiles, listNames } from '../graph/file-lists.ts'
import { owningBranch } from '../graph/marks.ts'
import { choicesOf } from '../graph/sessions.ts'
import { merge, sourcesOf } from '../operations/kinds/merge.ts'
import type { Variables } from '../system/environment.ts'
import { addUsageTo } from './close-turn.ts'
import type { Uses } from './needs.ts'
import { requireCountable } from './spending.ts'

type MergeNeeds = Uses<
  | 'db'
  | 'files'
  | 'checks'
  | 'forecasts'
  | 'agents'
  | 'locks'
  | 'operations'
  | 'environment'
  | 'background'
  | 'leaving'
  | 'settings'
>

// A slower reply reaches the merge's card when it comes.
const replyPatienceMs = 4000
const mostExplained = 5
const replySystem = `Branches of work were just merged into a coding session.
In two or three sentences, tell the user what the merge brought, and name anything that the branches left unfinished or that may not fit together.`

/** Merges, and has the model say what the merge brought. */
export async function mergeAndDescribe(
  needs: MergeNeeds,
  input: MergeInput,
  options: { held?: HeldBranch; signal?: AbortSignal; unasked?: boolean },
): Promise<MergeOutcome> {
  const outcome = await (input.check || options.unasked ? checkedMerge : merge)(needs, input, options)
  if (!outcome.id) return outcome
  const replying = describe(needs, outcome.id, input)
  needs.background("Writing the merge's reply", replying)
  await Promise.race([replying, sleep(replyPatienceMs, undefined, { ref: false })])
  return outcome
}

/** The merge stands without it. */
async function describe(needs: MergeNeeds, commitId: string, input: MergeInput): Promise<void> {
  const { db, agents, environment, leaving, settings } = needs
  const commit = db.commits.get(commitId)
  const env = await environment(input.env)
  const chosen = choicesOf(db, db.branches.get(input.into), settings(), env)
  if (chosen.agent !== builtInAgent) return
  try {
    const model = await agents.model(input.model ?? chosen.model, env)
    requireCountable(db, settings(), commit.sessionId, model)
    const prompt = `${commit.narration.slice(0, model.contextWindow).toWellFormed()}\n\nFiles that changed: ${listFiles(commit.files)}`
    const { text, usage } = await agents.complete({ model, system: replySystem, prompt }, leaving)
    if (!db.commits.find(commitId)) return
    addUsageTo(db, commitId, usage, null)
    db.commits.update(commitId, { text: text.trim() || commit.text, model: model.id })
  } catch (error) {
    if (leaving.aborted || (error instanceof PleachError && error.code === 'NoModelError')) return
    const text = `The merge is done, but the model did not describe it: ${messageOf(error)}`
    db.messages.savePart(commitId, 0, { type: 'notice', step: 0, text })
    db.touch({ table: 'commits', id: commitId })
  }
}

/** A merge that nobody previews must not bring what the user has thrown out. */
export function unasked(db: Db, into: string, names: readonly string[], env: Variables): MergeInput {
  const input = { into, branches: [...names], dryRun: false, stopRunning: false, env }
  const discarded = sourcesOf(db, input).find(({ status }) => status === 'discarded')
  if (discarded)
    throw new PleachError('RefusedError', `${discarded.label} is discarded, and only the user can merge it.`)
  return input
}

/** For those who get only a text, and would not learn otherwise what was left out. */
export function withLeftOut({ text, skipped }: MergeOutcome): string {
  const named = skipped.slice(0, mostExplained).map(({ path, reason }) => `${path}: ${reason}`)
  const others = skipped.slice(mostExplained).map(({ path }) => path)
  return [text, ...named, ...(others.length > 0 ? [`Also left alone: ${listNames(others)}`] : [])].join('\n')
}

/** Merges a sub-agent once its parent is free. A conflict or a failing check leaves it for review, and says why on its card. */
export async function mergeWhenClean(
  needs: MergeNeeds,
  branchId: string,
  env: Variables,
): Promise<TurnResult['merge']> {
  const { db, locks } = needs
  // The merges of its own sub-agents were waiting for its turn to end, and belong to its work.
  await locks.hold(branchId, async () => {})
  const into = owningBranch(db, db.branches.get(branchId).parentBranchId ?? branchId).id
  const result = await locks
    .hold(into, (held) => mergeAndDescribe(needs, unasked(db, into, [branchId], env), { held, unasked: true }))
    .then((outcome): NonNullable<TurnResult['merge']> => {
      const { id, status, text } = outcome
      if (status === 'applied') return { id, status, text: withLeftOut(outcome) }
      if (status === 'check-failed') return { id, status, text: withCheckOutput(outcome) }
      return { id, status: 'conflict', text }
    })
    .catch((error: unknown) => ({ id: null, status: 'failed' as const, text: messageOf(error) }))
  if (result.status === 'check-failed') needs.forecasts.renewSoon(db.branches.get(into).sessionId)
  // The check's output is too long for a card, which leads to it.
  const why = result.status === 'check-failed' ? result.text.split('\n', 1)[0] : result.text
  if (result.status !== 'applied' && !needs.leaving.aborted)
    db.branches.update(branchId, { statusText: `Not merged. ${why}` })
  return result
}
