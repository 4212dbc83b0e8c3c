import type { RewindInput } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Outcome } from '../../../shared/sessions.ts'
import type { BranchRecord } from '../../db/branches.ts'
import { isImported, newCommit, type CommitOf, type CommitRecord, type Marks } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { undoing } from '../../git/state/changes.ts'
import { requireSameSession } from '../../graph/branching.ts'
import { linksTo, pathBetween } from '../../graph/lines.ts'
import { requireBackups } from '../../graph/manifests.ts'
import { View } from '../../graph/marks.ts'
import { lineOwnerOf } from '../../graph/set-aside.ts'
import type { Transition } from '../../snapshots/manifest.ts'
import { isWork, narrateMarks, type Proposal, type Scene } from '../proposal.ts'
import { Span } from '../span.ts'
import type { KindNeeds } from './needs.ts'

type Proposing = Promise<Proposal<CommitOf<'rewind'>>>

export async function rewind(
  { db, operations }: KindNeeds,
  input: RewindInput,
  signal?: AbortSignal,
): Promise<Outcome & { prompt: string }> {
  const node = db.commits.resolve(input.id)
  // A turn that a rewind set aside is one to return to, so the branch need not have it.
  const branch = input.branchId
    ? db.branches.get(input.branchId)
    : (branchOnLineOf(db, node, input.askedFrom) ?? lineOwnerOf(db, node.branchId))
  requireSameSession(branch, node)
  const propose = (scene: Scene): Proposing => proposeRewind(scene, node, input.only)
  const { outcome, commit } = await operations.change({ branch: branch.id, options: input, signal, propose })
  return { ...outcome, prompt: commit.prompt }
}

function branchOnLineOf(db: Db, node: CommitRecord, askedFrom = ''): BranchRecord | undefined {
  return db.branches.inWorkspace(askedFrom).find(({ headId }) => linksTo(db, headId).some(({ id }) => id === node.id))
}

/**
 * Returns a branch to `node`. The files go back by taking back the commits in between, not by restoring the node's
 * snapshot, so hand edits and other sessions' work stay.
 */
async function proposeRewind(scene: Scene, node: CommitRecord, only: RewindInput['only']): Proposing {
  const { db, branch } = scene
  const { left, joined } = pathBetween(db, branch.headId, node.id)
  if (left.length + joined.length === 0)
    throw new PleachError('NothingToDoError', `"${node.title}" is already the latest commit of ${branch.label}.`)
  if (node.status === 'running' && joined.length > 0)
    throw new PleachError('BusyError', `"${node.title}" is still running. Wait for it.`)
  const jumps = { conversation: only !== 'files', files: only !== 'conversation' }
  const unsaved = jumps.files && left.findLast(isImported)
  if (unsaved) requireBackups(unsaved, 'Rewind only the conversation, or fork.')
  const destination = new View(db, node.id)
  // A rewind past reverts alone is asked for in order to take them back.
  const leaving = new Span(db, left, destination, !jumps.files || left.some(isWork))
  const joining = new Span(db, joined, destination, false)
  const { snapshot: before } = await scene.present(jumps.files ? [...leaving.paths, ...joining.paths] : [])
  const takeBack = (span: Span): Transition[] => (jumps.files ? span.toTakeBack(scene, before) : [])
  const replayed = takeBack(joining).map((it) => ({ before: it.after, after: it.before }))
  const steps = [...replayed.toReversed(), ...takeBack(leaving)]
  const wanted = jumps.files ? [...undoing(scene.gitOf(leaving.undone)), ...scene.gitOf(joining.undone)] : []

  const place = placeOf(db, node).title
  const withFiles = (line: readonly CommitRecord[]): CommitRecord[] =>
    line.filter((it) => isWork(it) && it.files.length + it.git.length > 0)
  const asReverted = (line: readonly CommitRecord[]): Marks =>
    Object.fromEntries(line.map(({ id }) => [id, { reverted: true, byId: null }]))
  const commit = newCommit(branch, {
    kind: 'rewind',
    title: `Rewound ${only ? `the ${only} ` : ''}to "${place}"`,
    targetId: node.id,
    jumps,
    prompt: joined.length > 0 ? '' : (left.filter((it) => it.kind === 'turn').find((it) => it.prompt)?.prompt ?? ''),
  })
  // The ancestry keeps the reverts before the first work that leaves, or a later merge would bring them again.
  const fork = joined.length > 0 ? node.id : left.find(isWork)?.previousVersionId
  const proposal = {
    before,
    ...(await scene.planBoth({ steps, now: before, wanted, leaving: leaving.undone })),
    leaving: jumps.files ? leaving.undone.map(({ id }) => id) : [],
    versionParents: jumps.files && fork ? [fork] : undefined,
  }

  if (jumps.conversation) {
    // Turns that return to the chat without their files are marked so.
    const bare = asReverted(
      jumps.files ? [] : withFiles(joined).filter(({ id }) => !destination.isReverted(id) && !scene.view.held.has(id)),
    )
    const dropped = jumps.files
      ? []
      : ['The user dropped later turns from this conversation but kept their file changes.']
    return {
      ...proposal,
      carried: leaving.carried,
      commit: {
        ...commit,
        parentIds: [node.id],
        startsConversation: joined.length === 0 && left.some((it) => it.startsConversation),
        marks: { ...leaving.marks, ...bare },
        narration: [...dropped, ...leaving.narration, ...narrateMarks(db, destination, bare)].join('\n'),
      },
    }
  }

  // The turns stay in the chat, so their marks must follow their files.
  const { view } = scene
  const shared = [...view.held].filter((id) => destination.held.has(id))
  const returned = shared
    .map((id) => [id, leaving.marks[id] ?? destination.markOf(id)] as const)
    .filter(([id, mark]) => mark.reverted !== view.isReverted(id))
  return {
    ...proposal,
    commit,
    whyIdle: ({ changes, movesGit }) =>
      changes.length > 0 || movesGit ? null : `No file had to change, so every turn after "${place}" stays as it is.`,
    amend({ kept }) {
      const emptied = withFiles(left).filter(
        ({ id, files }) =>
          !view.isReverted(id) &&
          !destination.held.has(id) &&
          (files.length === 0 || !files.every(({ path }) => kept.has(path))),
      )
      const marks = { ...Object.fromEntries(returned), ...asReverted(emptied) }
      const news = `The user took back the file changes of every turn after "${place}".`
      return { marks, narration: [news, ...narrateMarks(db, view, marks)].join('\n') }
    },
  }
}

/** A rewind stands for the commit that it went to, so that retrying again and again does not nest their titles. */
function placeOf(db: Db, node: CommitRecord): CommitRecord {
  return node.kind === 'rewind' && node.jumps.conversation ? placeOf(db, db.commits.get(node.targetId)) : node
}
