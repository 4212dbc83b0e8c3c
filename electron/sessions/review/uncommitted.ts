import pLimit from 'p-limit'
import { PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { getProject } from '../../db/projects.ts'
import { headOf } from '../../git/refs.ts'
import { git } from '../../git/run.ts'
import { readStatus } from '../../git/status.ts'
import { sameState, type PathChange, type PathState } from '../../snapshots/manifest.ts'
import type { SessionsContext } from '../context.ts'

const gitLink = 0o120000
const gitSubmodule = 0o160000
const readers = 8

/** A workspace's files against its git HEAD, with both sides' bytes in the store. */
export async function uncommittedChanges(ctx: SessionsContext, workspace: Workspace): Promise<PathChange[]> {
  const { directory } = workspace
  if (getProject(ctx.db, workspace.projectId).kind === 'folder') {
    throw new PleachError(
      'WorktreeNotGitError',
      `${directory} is not a git repository, so nothing in it is committed. Look at a turn's or a branch's changes instead.`,
    )
  }
  const head = await headOf(directory)
  // Git lists a nested repository as one folder, with a closing slash.
  const listed = (await readStatus(directory)).filter(({ path }) => !path.endsWith('/'))
  const modesAtHead = new Map(listed.map(({ path, headMode }) => [path, headMode]))

  const tracker = await ctx.snapshots.tracker(workspace)
  const { store } = tracker
  const now = await tracker.snapshot()
  const committed = async (path: string, gitMode: number, after: PathState): Promise<PathState> => {
    if (gitMode === 0) return { kind: 'absent' }
    // Filters give the bytes that a checkout would write, so line ends and LFS pointers do not show as changes.
    const { bytes } = await git(directory, ['cat-file', gitMode === gitLink ? 'blob' : '--filters', `${head}:${path}`])
    const blob = await store.writeBlob(bytes)
    if (gitMode === gitLink) return { kind: 'link', blob }
    const sameModeToGit = after.kind === 'file' && (after.mode & 0o100) === (gitMode & 0o100)
    return { kind: 'file', blob, mode: sameModeToGit ? after.mode : gitMode & 0o777 }
  }
  const changes = await pLimit(readers).map([...modesAtHead.keys()].toSorted(), async (path) => {
    const gitMode = modesAtHead.get(path) ?? 0
    const after = await store.stateAt(now, path)
    if (!after || gitMode === gitSubmodule) return []
    const before = await committed(path, gitMode, after)
    return sameState(before, after) ? [] : [{ path, before, after }]
  })
  return changes.flat()
}
