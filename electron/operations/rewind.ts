import { PleachError } from '../../shared/errors.ts'
import { commits, newCommit, type CommitRecord, type Flip } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { planRevert } from '../merge/take-back.ts'
import { flipsTo, marksOf } from './flips.ts'
import { lineOwnerOf, pathBetween } from './lines.ts'
import { backwards, manifestOf, pathsOf, stepsOf } from './manifests.ts'
import { present, requireBackups, stepsToTakeBack, type Proposal, type Target } from './proposal.ts'

/**
 * Returns a branch to `node`. The files go back by taking back the commits in between, not by restoring the node's
 * snapshot, so hand edits and other sessions' work stay.
 */
export async function proposeRewind(
  target: Target,
  node: CommitRecord,
  only: 'files' | 'conversation' | undefined,
): Promise<Proposal> {
  const { db, branch } = target
  const { left, joined } = pathBetween(db, branch.headId, node.id)
  if (left.length + joined.length === 0)
    throw new PleachError('NothingToDoError', `"${node.title}" is already the latest commit of ${branch.label}.`)
  const jumps = { conversation: only !== 'files', files: only !== 'conversation' }

  // What an earlier rewind wrote only brought the files to its parent.
  const counts = (commit: CommitRecord): boolean => jumps.files && !(commit.jumps.conversation && commit.jumps.files)
  const [undone, redone] = [left.filter(counts), joined.filter(counts)]
  for (const commit of [...undone, ...redone]) if (commit.files.length > 0) requireBackups(commit)
  const takenBack = undone.flatMap(({ id }) => manifestOf(db, id))
  const replayed = redone.flatMap(({ id }) => manifestOf(db, id))
  const before = await target.present(pathsOf([...takenBack, ...replayed]))
  // What a fork inherited stays as it is on the branch that made it.
  const isOwn = (commit: CommitRecord): boolean =>
    commit.branchId === branch.id || lineOwnerOf(db, commit).id === branch.id
  const versionId = joined.length > 0 ? node.id : left[0]?.previousVersionId
  const startsConversation =
    jumps.conversation && joined.length === 0 && left.some((commit) => commit.startsConversation)
  return {
    before,
    plan: await planRevert(
      target.store,
      [...backwards(stepsOf(replayed)), ...undone.flatMap((commit) => stepsToTakeBack(target, commit, before))],
      before,
    ),
    sources: [],
    versionParents: present(jumps.files ? versionId : branch.versionId),
    commit: newCommit(branch, {
      kind: 'rewind',
      title: `Rewound ${only ? `the ${only} ` : ''}to "${placeOf(db, node).title}"`,
      targetId: node.id,
      jumps,
      ...(jumps.conversation && { parentIds: [node.id], startsConversation }),
      prompt: joined.length > 0 ? '' : (left.find((commit) => commit.prompt && commit.kind === 'turn')?.prompt ?? ''),
      flips: flipsOf(db, undone.filter(isOwn), redone.filter(isOwn), jumps.conversation),
      narration: only ? narrations[only](placeOf(db, node).title) : '',
    }),
  }
}

/** A rewind stands for the commit that it went to, so that retrying again and again does not nest their titles. */
function placeOf(db: Db, node: CommitRecord): CommitRecord {
  return node.jumps.conversation && node.kind === 'rewind' && node.targetId
    ? placeOf(db, commits.get(db, node.targetId))
    : node
}

const narrations = {
  files: (title: string): string => `The user took back the file changes of every turn after "${title}".`,
  conversation: (): string => 'The user dropped later turns from this conversation but kept their file changes.',
}

/** Reverts that are left behind no longer hold. Turns that stay in the chat without their files are marked reverted. */
function flipsOf(db: Db, undone: CommitRecord[], redone: CommitRecord[], leavesConversation: boolean): Flip[] {
  const undoneIds = new Set(undone.map(({ id }) => id))
  const earlier = [
    ...undone.toReversed().flatMap((commit) => marksOf(commit, 'before')),
    ...redone.flatMap((commit) => marksOf(commit, 'after')),
  ].filter(([id]) => !undoneIds.has(id))
  const isWork = ({ kind, files }: CommitRecord): boolean => (kind === 'turn' || kind === 'merge') && files.length > 0
  const emptied = (leavesConversation ? [] : undone.filter(isWork)).map(
    ({ id }) => [id, { reverted: true, latestFlipId: null }] as const,
  )
  return flipsTo(db, [...earlier, ...emptied]).filter(({ before, after }) => before.reverted !== after.reverted)
}
