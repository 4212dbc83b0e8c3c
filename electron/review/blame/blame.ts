import { memoize, pick } from 'es-toolkit'
import type { Blame, BlameInput } from '../../../shared/contract/commits.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { BranchFiles } from '../../graph/branch-files.ts'
import { requireBackups } from '../../graph/manifests.ts'
import { View, viewsOf } from '../../graph/marks.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import type { Snapshots } from '../../snapshots/snapshots.ts'
import type { Store } from '../../snapshots/store.ts'
import type { Workspaces } from '../../workspaces/workspaces.ts'
import { contentOf } from '../content.ts'
import { hunksOfAll } from '../patches.ts'
import { FileHistory } from './history.ts'
import { headAt, placeAfter, placeOn, type Place } from './place.ts'
import { trace } from './trace.ts'

interface BlameNeeds {
  readonly db: Db
  readonly files: BranchFiles
  readonly snapshots: Snapshots
  readonly workspaces: Workspaces
}

/** The files that are asked about. */
interface Scene {
  readonly projectId: string
  /** The commit whose line says which turns are in force. */
  readonly headId: string | null
  readonly files: { readonly place: Place; readonly snapshot: SnapshotId } | null
}

const longestPrompt = 2000

/** The turn that wrote each line. Only the writes of this file are read, under each name that it has had. */
export async function blame(needs: BlameNeeds, input: BlameInput, signal: AbortSignal): Promise<Blame> {
  const { db } = needs
  const { path } = input
  const { projectId, headId, files } = await sceneOf(needs, input)
  const store = await needs.snapshots.store(projectId)
  const state = files && (await store.stateAt(files.snapshot, path))
  const history = new FileHistory(db, store, projectId, signal)
  const there =
    files && state?.kind === 'file'
      ? [history.found({ path, blob: state.blob }, files.place, () => files.snapshot)]
      : []
  const blob = input.blob ?? there[0]?.blob
  if (!blob) {
    if (state?.kind === 'absent') throw new PleachError('NotFoundError', `There is no file ${path}.`)
    throw cannotBlame(path, state ? `it is a ${state.kind}` : 'it is not backed up')
  }
  const start = there.find((it) => it.blob === blob) ?? history.other({ path, blob }, files?.place ?? null, there)
  const { texts, isUtf16 } = await linesOf(store, path, blob)
  const ids = await trace(start, texts, (pairs) => hunksOfAll(store, pairs, isUtf16, signal))

  const written = [...new Set(ids)].flatMap((id) => db.commits.find(id) ?? [])
  const turns = written.filter(inForceAt(db, headId)).map((turn) => ({
    ...pick(turn, ['id', 'sessionId', 'branchId', 'title', 'createdAt']),
    branch: db.branches.get(turn.branchId).label,
    prompt: ((turn.kind === 'turn' && turn.prompt) || turn.title).slice(0, longestPrompt).toWellFormed(),
  }))
  const inForce = new Set<string | null>(turns.map(({ id }) => id))
  const lines = ids.map((id, index) => ({ line: index + 1, id: inForce.has(id) ? id : null, text: texts[index] ?? '' }))
  return { lines, turns }
}

async function sceneOf({ db, files, workspaces }: BlameNeeds, input: BlameInput): Promise<Scene> {
  if (input.commitId) {
    const commit = db.commits.resolve(input.commitId)
    requireBackups(commit)
    // A running turn has no version yet.
    const snapshot = db.versions.find(commit.id)?.snapshot ?? (await files.present(commit.branchId)).snapshot
    const place = placeAfter(db, commit)
    return { projectId: db.sessions.projectIdOf(commit), headId: commit.id, files: { place, snapshot } }
  }
  if (input.branchId) {
    await files.verified(input.branchId)
    const { snapshot } = await files.present(input.branchId)
    const branch = db.branches.get(input.branchId)
    const head = branch.workspaceId && (await workspaces.get(branch.workspaceId).head())
    const place = placeOn(branch, head ?? headAt(db, branch.versionId))
    return { projectId: db.sessions.projectIdOf(branch), headId: branch.headId, files: { place, snapshot } }
  }
  if (input.projectId && input.blob)
    return { projectId: db.projects.get(input.projectId).id, headId: null, files: null }
  throw new PleachError('InvalidInputError', 'Give a branchId, a commitId, or a projectId with a blob.')
}

function cannotBlame(path: string, reason: string): PleachError {
  return new PleachError('InvalidInputError', `Cannot tell who wrote the lines of ${path}: ${reason}.`)
}

async function linesOf(store: Store, path: string, blob: string): Promise<{ texts: string[]; isUtf16: boolean }> {
  const bytes = await store.readBlob(blob)
  const content = contentOf(bytes)
  if (content.type !== 'text') throw cannotBlame(path, content.type === 'huge' ? 'it is over 2 MB' : 'it is not text')
  const texts = content.text.split(/\r?\n/)
  return { texts: texts.at(-1) ? texts : texts.slice(0, -1), isUtf16: bytes.includes(0) }
}

/** A line outlives the revert of its turn where the user chose to keep it, and is then theirs. */
function inForceAt(db: Db, headId: string | null): (turn: CommitRecord) => boolean {
  const viewOf = viewsOf(db)
  const asking = memoize((id: string | null) => new View(db, id))
  return (turn) => {
    // A view walks a whole line, which most files need not pay for.
    if (!db.commits.wasEverReverted(turn)) return true
    const isSameSession = db.commits.find(headId)?.sessionId === turn.sessionId
    return !(isSameSession ? asking(headId) : viewOf(turn.branchId)).isReverted(turn.id)
  }
}
