import ignore from 'ignore'
import { isUtf8 } from 'node:buffer'
import { constants, existsSync } from 'node:fs'
import { copyFile, mkdir, readdir, readFile, readlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import { listIgnored } from '../../git/list-ignored.ts'
import { makeLink } from '../../system/links.ts'
import { canonical } from '../../system/paths.ts'
import { statsOf } from '../../system/stats.ts'

/** Files to copy, as paths from `source`. */
export interface Included {
  readonly source: string
  readonly paths: readonly string[]
  /** All that git ignores there. */
  readonly ignored: readonly string[]
}

// A folder called .env is usually a Python environment, which needs more than a plain copy.
const defaultPatterns = '.env*\n!.env*/'

/** The ignored files of `source` (by default the project's checkout) that `.worktreeinclude` lists. */
export async function findIncluded(
  db: Db,
  { projectId, repository }: { readonly projectId: string; readonly repository: string },
  source = db.projects.get(projectId).directory,
): Promise<Included> {
  const paths: string[] = []
  // A bare repository has no files of its own.
  if (source === db.projects.repositoryOf(projectId) || !existsSync(source)) return { source, paths, ignored: [] }
  const list = join(source, '.worktreeinclude')
  const patterns = existsSync(list) ? await readPatterns(list) : defaultPatterns
  const wanted = ignore({ ignorecase: false }).add(patterns)
  const anchored = patterns.split('\n').map((pattern) => pattern.replace(/^\//, ''))

  const visit = async (path: string): Promise<void> => {
    if (!path.endsWith('/')) {
      if (wanted.ignores(path)) paths.push(path)
      return
    }
    // An ignored folder is entered only when it is named, or `.env*` would search all of node_modules.
    if (!wanted.ignores(path) && !anchored.some((pattern) => pattern.startsWith(path))) return
    for (const entry of await readdir(join(source, path), { withFileTypes: true })) {
      await visit(path + entry.name + (entry.isDirectory() ? '/' : ''))
    }
  }
  const ignored = await listIgnored(source, repository)
  for (const path of ignored) await visit(path)
  return { source, paths, ignored }
}

async function readPatterns(path: string): Promise<string> {
  const bytes = await readFile(path)
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, '\n')
  throw new PleachError('SettingsError', `${path} is not UTF-8 text. Save it as UTF-8.`)
}

/** A file that has gone since it was found is left out. */
export async function copyIncluded(included: Included, directory: string, signal?: AbortSignal): Promise<void> {
  for (const path of included.paths) {
    signal?.throwIfAborted()
    const [from, to] = [join(included.source, path), join(directory, path)]
    const stats = await statsOf(from)
    // The worktree's own files win, and a link among them must not lead the copy outside.
    if (!stats || (await statsOf(to)) || (await canonical(dirname(to))) !== dirname(to)) continue
    await mkdir(dirname(to), { recursive: true })
    if (stats.isSymbolicLink()) makeLink(await readlink(from), to)
    else if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE)
  }
}
