import { PleachError } from '../../shared/errors.ts'
import type { RevertInput } from '../../shared/contract/operations.ts'
import { commits, newCommit, type CommitRecord } from '../db/commits.ts'
import { planRevert } from '../merge/take-back.ts'
import { newId } from '../system/ids.ts'
import { flipsTo, marksOf } from './flips.ts'
import { backwards, manifestOf, pathsOf, stepsOf } from './manifests.ts'
import { present, requireBackups, stepsToTakeBack, type Proposal, type Target } from './proposal.ts'

/**
 * Flips `commit`: takes it back if it is in force, and restores it if it is reverted. Either way this reverts the last
 * commit that acted on it, so what a conflict's resolution overwrote comes back too.
 */
export async function proposeFlip(target: Target, commit: CommitRecord, verb: string): Promise<Proposal> {
  const { db, branch } = target
  const latest = commit.latestFlipId ? commits.get(db, commit.latestFlipId) : commit
  requireBackups(latest)
  const manifest = manifestOf(db, latest.id)
  // A rewind's manifest spans many turns, so after one only the commit's own manifest says how to restore it.
  const replays = commit.reverted && latest === commit
  const id = newId()
  const others = marksOf(latest, replays ? 'after' : 'before').filter(([other]) => other !== commit.id)
  const before = await target.present(pathsOf(manifest))
  const steps = replays ? backwards(stepsOf(manifest)) : stepsToTakeBack(target, latest, before)
  const { jumps } = latest
  const outcome = commit.reverted ? 'in force again' : 'taken back'
  return {
    before,
    plan: await planRevert(target.store, steps, before),
    sources: [],
    versionParents: present(jumps.files ? latest.previousVersionId : branch.versionId),
    commit: newCommit(branch, {
      id,
      kind: 'revert',
      title: `${verb} ${quote(commit)}`,
      targetId: commit.id,
      jumps,
      ...(jumps.conversation && { parentIds: present(latest.previousHeadId), startsConversation: false }),
      flips: flipsTo(db, [[commit.id, { reverted: !commit.reverted, latestFlipId: id }], ...others]),
      narration: `The user ${verb.toLowerCase()} ${quote(commit)}. Its changes are ${outcome}.`,
    }),
  }
}

/** Takes back some of a commit's files, or one hunk, or all of it in a fork alone. The commit stays in force. */
export async function proposePartialRevert(
  target: Target,
  commit: CommitRecord,
  only: Pick<RevertInput, 'files' | 'hunk'>,
): Promise<Proposal> {
  requireBackups(commit)
  const manifest = manifestOf(target.db, commit.id)
  const changed = pathsOf(manifest)
  const named = only.hunk ? [only.hunk.path] : (only.files ?? [])
  // The empty path is the workspace's root.
  const isWhole = named.length === 0 || named.includes('')
  const within = (name: string): string[] => changed.filter((path) => path === name || path.startsWith(`${name}/`))
  const unknown = named.find((name) => name !== '' && within(name).length === 0)
  if (unknown !== undefined) {
    throw new PleachError(
      'InvalidInputError',
      `"${commit.title}" did not change ${unknown}. \`pleach show ${commit.id}\` lists its files.`,
    )
  }
  const before = await target.present(changed)
  const part = isWhole ? 'every file' : `${only.hunk ? 'one hunk of ' : ''}${named.join(', ')}`
  return {
    before,
    plan: await planRevert(
      target.store,
      stepsToTakeBack(target, commit, before),
      before,
      only.hunk ? { hunk: only.hunk } : isWhole ? {} : { files: named.flatMap(within) },
    ),
    sources: [],
    versionParents: present(target.branch.versionId),
    commit: newCommit(target.branch, {
      kind: 'revert',
      title: `Reverted ${part} in ${quote(commit)}`,
      targetId: commit.id,
      narration: `The user reverted ${part} in ${quote(commit)}.${isWhole ? '' : ' Its other changes stay.'}`,
    }),
  }
}

function quote(commit: CommitRecord): string {
  if (commit.kind === 'turn' || commit.kind === 'root') return `"${commit.title}"`
  return commit.kind === 'merge'
    ? `the merge of ${commit.merged.map(({ label }) => label).join(', ')}`
    : `the ${commit.kind}`
}
