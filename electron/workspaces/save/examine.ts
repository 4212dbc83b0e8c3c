import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { type ErrorCode, messageOf, PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { locateInGit } from '../../git/locate.ts'
import { findEntry, type ListedWorktree, listWorktrees } from '../../git/worktree-list.ts'
import type { Home } from '../../system/home.ts'
import { aloneIn } from '../../system/locks.ts'
import { canonical, isWithin } from '../../system/paths.ts'
import type { Workspace } from '../workspace.ts'

/** A worktree that may be removed or reset, as git and the disk have it now. */
export interface Examined {
  readonly record: WorkspaceRecord
  readonly repository: string
  /** Undefined once git has dropped it. */
  readonly listed: ListedWorktree | undefined
  readonly entry: string | null
  /** Git and the folder agree that this is the worktree. */
  readonly intact: boolean
  /** The folder is there, and is the worktree's rather than something that has taken its place. */
  readonly ownsFolder: boolean
}

export type Verb = 'remove' | 'reset'

const codes: Record<Verb, ErrorCode> = { remove: 'WorktreeRemoveFailedError', reset: 'WorktreeResetFailedError' }

/** `cause` is a sentence or two, or a failure from below. */
export function cannot(verb: Verb, directory: string, cause: unknown): PleachError {
  if (cause instanceof PleachError && cause.code === codes[verb]) return cause
  return new PleachError(codes[verb], `Cannot ${verb} ${directory}: ${messageOf(cause)}`, { cause })
}

/** The worktree at a path. Any folder that neither git nor Pleach's records know as one is refused. */
export async function findWorktree(db: Db, verb: Verb, named: string): Promise<WorkspaceRecord> {
  const directory = await canonical(named)
  const workspace = db.workspaces.at(directory) ?? (await adoptFromGit(db, directory))
  const unknown = 'it is not a worktree of an open project. "pleach worktree list" shows those that are.'
  if (!workspace) throw cannot(verb, directory, unknown)
  if (workspace.kind === 'local') throw cannot(verb, directory, "it is the project's own checkout. Pick a worktree.")
  return workspace
}

/** Records a worktree that the user added with git since Pleach last looked. */
async function adoptFromGit(db: Db, directory: string): Promise<WorkspaceRecord | undefined> {
  for (const { id: projectId } of db.projects.list()) {
    const repository = db.projects.repositoryOf(projectId)
    if (!repository) continue
    const [, ...linked] = await aloneIn(repository, () => listWorktrees(repository))
    const listed = linked.find((it) => it.directory === directory)
    if (!listed) continue
    const fields = { projectId, name: basename(directory), directory, branch: listed.branch }
    return db.workspaces.at(directory) ?? db.workspaces.add({ ...fields, kind: 'worktree', status: 'ready' })
  }
  return undefined
}

/** Checks a worktree against git, and refuses one that must not be touched. */
export async function examineWorktree(
  { db, home }: { db: Db; home: Home },
  verb: Verb,
  { record, repository, origin }: Workspace,
): Promise<Examined> {
  const { directory } = record
  const refuse = (cause: string): PleachError => cannot(verb, directory, cause)
  if (record.status === 'removed') throw refuse('it has been removed already.')
  if (!repository) throw refuse('its project no longer has a git repository. Delete the folder by hand.')

  const [all, entry] = await aloneIn(repository, () =>
    Promise.all([listWorktrees(repository), findEntry(repository, directory)]),
  )
  const listed = all.find((it) => it.directory === directory)
  if (listed && listed === all[0]) throw refuse("it is the project's own checkout. Pick a worktree.")
  if (listed?.locked) throw refuse(`it is locked. If it may go, run: git worktree unlock "${directory}"`)

  // A submodule that was opened as a project is a part of its worktree, and no reason to refuse.
  const others = [...all, ...db.workspaces.list().filter(({ kind }) => kind === 'worktree')]
  const precious = [home.root, repository, ...others.map((it) => it.directory)]
  const inner = precious.find((path) => path !== directory && isWithin(directory, path) && existsSync(path))
  if (inner) throw refuse(`it holds ${inner}, which would go with it. Move or remove that first.`)

  const location = entry && existsSync(join(directory, '.git')) ? await locateInGit(directory) : null
  const intact = location?.root === directory && location.repository === repository
  const ownsFolder = intact || (origin !== null && existsSync(directory))
  return { record, repository, listed, entry, intact, ownsFolder }
}
