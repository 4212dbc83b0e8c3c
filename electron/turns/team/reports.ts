import type { TurnResult } from '../../../shared/sessions.ts'
import { reportOnCheck } from '../../checks/report.ts'
import type { BranchRecord } from '../../db/branches.ts'
import { listFiles, listNames } from '../../graph/file-lists.ts'
import { toFileChanges } from '../../graph/manifests.ts'
import { unifiedDiff } from '../../merge/unified-diff.ts'
import type { PathChange } from '../../snapshots/manifest.ts'
import { isAtOrUnder } from '../../snapshots/paths.ts'
import type { Variables } from '../../system/environment.ts'
import type { TurnNeeds, Uses } from '../needs.ts'
import { secretsOf } from './secrets.ts'

interface Ask {
  readonly env: Variables
  readonly signal: AbortSignal
}

/** A report that comes as news passes through no tool, which would shorten it. */
const longestReply = 20_000

/** What a parent is told when its sub-agent's turn has ended. */
export async function reportOn(
  needs: TurnNeeds,
  branch: BranchRecord,
  { status, text, error }: TurnResult,
  ask: Ask,
): Promise<string> {
  if (branch.status === 'discarded')
    return `The user discarded the sub-agent "${branch.label}" before it had finished. Its work is not to be merged.`
  const ending = `Sub-agent "${branch.label}" ended: ${status}. Its branch is ${branch.name}, and is not merged yet. What follows is from it, not from the user.`
  const reply = text.length > longestReply ? `${text.slice(0, longestReply).toWellFormed()}\n[Cut for length.]` : text
  const check = status === 'done' && branch.files.length > 0 && (await reportOnCheck(needs, branch.id, ask))
  return [ending, error, reply, `Changed files: ${listFiles(branch.files)}`, check].filter(Boolean).join('\n')
}

/** All that a sub-agent has changed so far, or what lies at or under `path`. */
export async function diffOf(
  needs: TurnNeeds,
  branch: BranchRecord,
  path: string | undefined,
  ask: Ask,
): Promise<string> {
  const within = path?.replace(/^\.(\/|$)/, '').replace(/\/+$/, '')
  const all = await needs.files.changes(branch, 'present')
  const changes = all.filter((change) => !within || isAtOrUnder(change.path, within))
  const heading = `Sub-agent "${branch.label}" is ${branch.status}. Changed files: ${listFiles(toFileChanges(all))}`
  return [heading, await showChanges(needs, branch, changes, ask)].filter(Boolean).join('\n')
}

/** A diff for a model, without what it may not read. */
export async function showChanges(
  needs: Uses<'db' | 'files' | 'agents'>,
  branch: BranchRecord,
  changes: readonly PathChange[],
  { env, signal }: Ask,
): Promise<string> {
  const paths = changes.map((change) => change.path)
  const { hidden, mask } = await secretsOf(needs, branch, paths, env)
  const shown = changes.filter((change) => !hidden.includes(change.path))
  return [
    hidden.length > 0 && `Not shown, since they may hold secrets: ${listNames(hidden)}`,
    shown.length > 0 && (await mask(await unifiedDiff(await needs.files.store(branch), shown, signal))),
  ]
    .filter(Boolean)
    .join('\n')
}
