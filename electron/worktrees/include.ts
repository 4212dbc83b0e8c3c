import { constants, existsSync } from 'node:fs'
import { copyFile, mkdir, readdir, readFile, readlink, symlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import ignore from 'ignore'
import type { Workspace } from '../../shared/projects.ts'
import { getProject, getProjectRepository } from '../db/projects.ts'
import { git } from '../git/run.ts'
import { newId } from '../system/ids.ts'
import { canonical } from '../system/paths.ts'
import { statsOf } from '../system/stats.ts'
import type { WorktreesContext } from './context.ts'
import { repositoryOf } from './records.ts'

interface Copy {
  readonly from: string
  readonly to: string
}

// A folder called .env is usually a Python environment, which does not survive a copy.
const defaultPatterns = '.env*\n!.env*/'

/** The ignored files of `source` (by default the project's checkout) that `.worktreeinclude` lists. */
export async function findIncluded(
  ctx: WorktreesContext,
  worktree: Workspace,
  { source, signal }: { source?: string; signal?: AbortSignal } = {},
): Promise<Copy[]> {
  const from = source ?? getProject(ctx.db, worktree.projectId).directory
  // A bare repository has no files of its own.
  if (from === getProjectRepository(ctx.db, worktree.projectId) || !existsSync(from)) return []
  const list = join(from, '.worktreeinclude')
  const patterns = existsSync(list) ? await readFile(list, 'utf8') : defaultPatterns
  const wanted = ignore({ ignorecase: false }).add(patterns)
  const anchored = patterns.split(/\r?\n/).map((pattern) => pattern.replace(/^\//, ''))

  const copies: Copy[] = []
  const visit = async (path: string): Promise<void> => {
    if (!path.endsWith('/')) {
      if (wanted.ignores(path)) copies.push({ from: join(from, path), to: join(worktree.directory, path) })
      return
    }
    // An ignored folder is entered only when it is named, or `.env*` would search all of node_modules.
    if (!wanted.ignores(path) && !anchored.some((pattern) => pattern.startsWith(path))) return
    signal?.throwIfAborted()
    for (const entry of await readdir(join(from, path), { withFileTypes: true })) {
      await visit(path + entry.name + (entry.isDirectory() ? '/' : ''))
    }
  }
  for (const path of await listIgnored(from, repositoryOf(ctx, worktree), signal)) await visit(path)
  return copies
}

/** A file that has gone since it was found is left out. */
export async function copyIncluded(copies: readonly Copy[], signal?: AbortSignal): Promise<void> {
  for (const { from, to } of copies) {
    signal?.throwIfAborted()
    await copy(from, to)
  }
}

/** Ignored files, and ignored folders with a closing slash. A folder without git is read through `standIn`. */
async function listIgnored(folder: string, standIn: string | null, signal?: AbortSignal): Promise<string[]> {
  const env =
    standIn && !existsSync(join(folder, '.git'))
      ? { GIT_DIR: standIn, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(standIn, `no-index-${newId()}`) }
      : {}
  const flags = ['--others', '--ignored', '--exclude-standard', '--directory', '-z']
  return (await git(folder, ['ls-files', ...flags], { env, signal })).stdout.split('\0').filter(Boolean)
}

async function copy(from: string, to: string): Promise<void> {
  // The worktree's own files win, and a link among them must not lead the copy outside.
  if ((await statsOf(to)) || (await canonical(dirname(to))) !== dirname(to)) return
  const stats = await statsOf(from)
  if (!stats) return
  await mkdir(dirname(to), { recursive: true })
  if (stats.isSymbolicLink()) await symlink(await readlink(from), to)
  else if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE)
}
