import { mapValues } from 'es-toolkit'
import type { RestoreInput, RevertInput } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Outcome } from '../../../shared/sessions.ts'
import {
  isImported,
  jumpsOf,
  newCommit,
  type CommitOf,
  type CommitRecord,
  type Mark,
  type Marks,
} from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { undoing } from '../../git/state/changes.ts'
import { pathBetween } from '../../graph/lines.ts'
import {
  backwards,
  heldBy,
  netChanges,
  pathsOf,
  requireBackups,
  transitionsOf,
  unsureOf,
} from '../../graph/manifests.ts'
import { View } from '../../graph/marks.ts'
import { planRevert } from '../../merge/take-back.ts'
import { newId } from '../../system/ids.ts'
import { present } from '../../system/present.ts'
import { isWork, narrateMarks, quote, toTakeBack, type Proposal, type Scene } from '../proposal.ts'
import { Span } from '../span.ts'
import { requireHeld, targetOf } from '../target.ts'
import type { KindNeeds } from './needs.ts'

type Revert = CommitOf<'revert'>
type Proposing = Promise<Proposal<Revert>>

/** Takes back a commit's changes, or some of its files, or one hunk. */
export async function revert(
  { db, operations }: KindNeeds,
  input: RevertInput,
  signal?: AbortSignal,
): Promise<Outcome> {
  const commit = db.commits.resolve(input.id)
  if (commit.kind === 'root')
    throw new PleachError('NothingToDoError', "A session's start changed nothing. To return to it, rewind.")
  if (isImported(commit)) requireBackups(commit, 'Ask the agent to take its changes back, or use git.')
  const propose = (scene: Scene): Proposing => {
    // The empty path is the workspace's root.
    if (input.hunk || (input.files?.length && !input.files.includes('')))
      return proposePartialRevert(scene, commit.id, input)
    // An undo or a redo is no operation of its own, so reverting it moves its operation the other way.
    const moved = commit.kind === 'revert' && !db.operations.find(commit.id) && commit.marks[commit.targetId]
    if (moved) return proposeSetReverted(scene, commit.targetId, !moved.reverted, moved.reverted ? 'Redid' : 'Undid')
    return proposeSetReverted(scene, commit.id, true, 'Reverted')
  }
  return (await operations.change({ branch: targetOf(db, commit, input).id, options: input, signal, propose })).outcome
}

/** Brings back a reverted commit. */
export async function restore(
  { db, operations }: KindNeeds,
  input: RestoreInput,
  signal?: AbortSignal,
): Promise<Outcome> {
  const commit = db.commits.resolve(input.id)
  const propose = (scene: Scene): Proposing => proposeSetReverted(scene, commit.id, false, 'Restored')
  return (await operations.change({ branch: targetOf(db, commit, input).id, options: input, signal, propose })).outcome
}

/** Moving a revert or a restore moves what it was about. Answers with that commit, and with the marks on the way to it. */
function chainFrom(db: Db, commit: CommitRecord, mark: Mark): { subject: CommitRecord; own: Marks } {
  const given = commit.kind === 'revert' && commit.marks[commit.targetId]
  if (!given) return { subject: commit, own: { [commit.id]: mark } }
  const rest = chainFrom(db, db.commits.get(commit.targetId), { ...mark, reverted: given.reverted !== mark.reverted })
  return { ...rest, own: { ...rest.own, [commit.id]: mark } }
}

/**
 * Reverts or restores a whole commit. Either way this takes back the last commit that acted on it, so what a
 * conflict's resolution overwrote comes back too.
 */
export async function proposeSetReverted(scene: Scene, commitId: string, wanted: boolean, verb: string): Proposing {
  const { db, branch, view } = scene
  const commit = db.commits.get(commitId)
  requireHeld(scene, commit)
  if (view.isReverted(commitId) === wanted)
    throw new PleachError('NothingToDoError', `"${commit.title}" is ${wanted ? 'already' : 'not'} reverted.`)
  const id = newId()
  const { subject, own } = chainFrom(db, commit, { reverted: wanted, byId: id })
  const reverted = own[subject.id]?.reverted
  const latest = db.commits.get(view.markOf(subject.id).byId ?? subject.id)
  const title = `${verb} ${quote(db, commit)}`
  const fields = { id, kind: 'revert', title, targetId: commitId, jumps: jumpsOf(latest), marks: own } as const
  const stays = `${quote(db, subject)} stays ${view.isReverted(subject.id) ? 'reverted' : 'in force'}.`
  if (view.isReverted(subject.id) === reverted) {
    const { snapshot: before } = await scene.present()
    const whyIdle = (): string => `That has happened in another way since, so ${stays}`
    return { before, plan: await planRevert(scene.store, [], before), commit: newCommit(branch, fields), whyIdle }
  }
  requireBackups(latest)
  if (fields.jumps.conversation) return proposeJumpBack(scene, latest, newCommit(branch, fields))

  // A rewind's manifest spans many turns, so after one only the commit's own manifest says how to restore it.
  const replays = !reverted && latest.id === subject.id
  // A restore that found its files there already wrote nothing to take back.
  const writer = reverted && latest.files.length + latest.git.length === 0 ? subject : latest
  const manifest = replays ? backwards(db.manifests.of(subject.id)) : db.manifests.of(writer.id)
  const earlier = new View(db, latest.previousHeadId)
  // The operation that `latest` made, undid or redid is overturned with it.
  const actorId = latest.kind === 'revert' && !db.operations.find(latest.id) ? latest.targetId : latest.id
  const others = mapValues(latest.marks, (mark, it) => (replays ? mark : earlier.markOf(it)))
  const marks = { ...others, [actorId]: { reverted: true, byId: id }, ...own }
  // The turns that leave with an undone merge lose their marks, but are not restored.
  const staying = Object.entries(marks).filter(([it]) => replays || it in own || earlier.held.has(it))
  const told =
    narrateMarks(db, view, Object.fromEntries(staying)).join('\n') ||
    `The user ${verb.toLowerCase()} ${quote(db, commit)}.`
  const { snapshot: before } = await scene.present(pathsOf(manifest))
  const dropsWork = Object.entries(marks).some(
    ([it, now]) => now.reverted && !view.isReverted(it) && isWork(db.commits.get(it)),
  )
  // What a restore has brought back is no more surely the turn's than it was.
  const doubted = reverted && commitId === subject.id && writer.id !== subject.id
  const unsure = doubted && { unsure: unsureOf(db.manifests.of(subject.id)) }
  const { git, plan } = await scene.planBoth({
    steps: toTakeBack(scene, writer, manifest, before).map((step) => ({ ...step, ...unsure })),
    now: before,
    wanted: replays ? scene.gitOf([subject]) : undoing(scene.gitOf([writer])),
    leaving: reverted ? [subject] : [],
  })
  return {
    before,
    git,
    plan,
    leaving: reverted ? [subject.id] : [],
    // The ancestry returns to what a rewind of the files left, and keeps what came after it.
    versionParents: fields.jumps.files
      ? present(latest.previousVersionId, branch.versionId === latest.id ? null : branch.versionId)
      : undefined,
    commit: newCommit(branch, { ...fields, marks, narration: subject.kind === 'compaction' ? '' : told }),
    whyIdle({ changes, kept, movesGit }) {
      if (changes.length > 0 || (movesGit && kept.size === 0)) return null
      const hasFiles = netChanges(heldBy(db, branch, manifest)).length > 0
      if (kept.size === 0 && git.stays.length > 0) return `Git's state has to stay as it is, so ${stays}`
      if (!hasFiles || (kept.size === 0 && !dropsWork)) return null
      return `${kept.size > 0 ? 'Every file was left as it is' : 'Its changes are not in the files now'}, so ${stays}`
    },
  }
}

/** Returns to where the branch stood before `jump`. What followed it leaves with it, files and conversation alike. */
async function proposeJumpBack(scene: Scene, jump: CommitRecord, commit: Revert): Proposing {
  const { db, branch } = scene
  const { left, joined } = pathBetween(db, branch.headId, jump.id)
  if (joined.length > 0)
    throw new PleachError('RefusedError', `"${jump.title}" was set aside. Rewind to the turn that you want instead.`)
  const span = new Span(db, left, new View(db, jump.previousHeadId), true)
  const manifest = db.manifests.of(jump.id)
  const { snapshot: before } = await scene.present([...pathsOf(manifest), ...span.paths])
  const steps = [...transitionsOf(manifest), ...span.toTakeBack(scene, before)]
  const wanted = undoing(scene.gitOf([jump, ...span.undone]))
  return {
    before,
    ...(await scene.planBoth({ steps, now: before, wanted, leaving: span.undone })),
    leaving: span.undone.map(({ id }) => id),
    versionParents: present(jump.previousVersionId),
    carried: span.carried,
    commit: {
      ...commit,
      parentIds: present(jump.previousHeadId),
      startsConversation: false,
      marks: { ...span.marks, ...commit.marks },
      narration: span.narration.join('\n'),
    },
  }
}

/** The commit stays in force. */
async function proposePartialRevert(scene: Scene, commitId: string, { files = [], hunk }: RevertInput): Proposing {
  const { db, branch, signal } = scene
  const commit = db.commits.get(commitId)
  requireHeld(scene, commit)
  requireBackups(commit)
  const manifest = db.manifests.of(commitId)
  const changed = pathsOf(manifest)
  const named = hunk ? [hunk.path] : files
  const within = (name: string): string[] => changed.filter((path) => path === name || path.startsWith(`${name}/`))
  const unknown = named.find((name) => within(name).length === 0)
  const refusal = `"${commit.title}" did not change ${unknown}. \`pleach show ${commit.id}\` lists its files.`
  if (unknown !== undefined) throw new PleachError('InvalidInputError', refusal)
  const { snapshot: before } = await scene.present(changed)
  const part = `${hunk ? 'one hunk of ' : ''}${named.join(', ')} in ${quote(db, commit)}`
  const only = hunk ? { hunk } : { files: named.flatMap(within) }
  return {
    before,
    plan: await planRevert(scene.store, toTakeBack(scene, commit, manifest, before), before, { ...only, signal }),
    commit: newCommit(branch, {
      kind: 'revert',
      title: `Reverted ${part}`,
      targetId: commitId,
      jumps: { conversation: false, files: false },
      narration: `The user reverted ${part}. Its other changes stay.`,
    }),
    whyIdle: ({ changes }) => (changes.length > 0 ? null : `There was nothing to take back of ${part}.`),
  }
}
