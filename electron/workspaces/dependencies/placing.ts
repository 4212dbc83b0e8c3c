import { existsSync } from 'node:fs'
import { copyFile, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { git } from '../../git/run.ts'
import { isAtOrUnder, parentOf } from '../../snapshots/paths.ts'
import { ignoresItself } from '../../snapshots/scanner/rebuildable.ts'
import { canonical } from '../../system/paths.ts'
import { statsOf } from '../../system/stats.ts'
import { type Dependency, isCache } from './find.ts'
import { birthplaceOf } from './python.ts'
import { type Move, relocateYarnMap } from './relocate.ts'

/** Where a folder goes, under each path by which its files may know it. */
export function movesOf({ path, source, kind }: Dependency, directory: string): Move[] {
  const to = join(directory, path)
  const born = (kind === 'python' && birthplaceOf(source)) || source
  const root = born.endsWith(`/${path}`) && born !== source ? [born.slice(0, -path.length - 1)] : []
  return [{ from: source, to }, { from: born, to }, ...root.map((from) => ({ from, to: directory }))]
}

/** Those that have a place in the worktree, whose own files may be of another day than its parent's. */
export async function welcomeIn(
  directory: string,
  found: readonly Dependency[],
  submodules: readonly string[],
  replaces = false,
): Promise<Dependency[]> {
  const placed: Dependency[] = []
  for (const dependency of found) {
    const target = join(directory, dependency.path)
    // A link among the worktree's files must not lead the copy outside. Its own caches suit it better than its parent's.
    const inTheWay = await statsOf(target)
    // Under a rule such as `node_modules/*` the folder itself is no ignored one, and so came with the files.
    const isEmpty = inTheWay?.isDirectory() && (await readdir(target)).length === 0
    const isFree = !inTheWay || isEmpty || (replaces && inTheWay.isDirectory() && !isCache(dependency))
    const hasPlace = existsSync(dirname(target)) || /(^|\/)(\.\w+|vendor)$/.test(parentOf(dependency.path))
    if (isFree && hasPlace && (await canonical(target)) === target) placed.push(dependency)
  }
  const isHidden = ({ path, source, isOutside }: Dependency): boolean =>
    isOutside ||
    ignoresItself(dirname(source), basename(source)) ||
    submodules.some((folder) => isAtOrUnder(path, folder))
  const doubtful = placed.filter((dependency) => !isHidden(dependency))
  if (doubtful.length === 0) return placed
  // Otherwise a merge would take a whole copy for the branch's work.
  const input = doubtful.map(({ path }) => `./${path}/\0`).join('')
  const { stdout } = await git(directory, ['check-ignore', '-z', '--stdin'], { input, expect: [0, 1] })
  return placed.filter((it) => !doubtful.includes(it) || stdout.split('\0').includes(`./${it.path}/`))
}

/** False if it has no place in the worktree. */
export async function copyInstalledFile(
  parent: string,
  directory: string,
  path: string,
  replaces = false,
): Promise<boolean> {
  const [from, to] = [join(parent, path), join(directory, path)]
  const isFree = replaces || !(await statsOf(to))
  if (!isFree || !(await statsOf(from))?.isFile() || (await canonical(to)) !== to) return false
  if (!existsSync(dirname(to)) && !path.endsWith('install-state.gz')) return false
  await mkdir(dirname(to), { recursive: true })
  await rm(to, { force: true })
  await copyFile(from, to)
  if (/\.pnp\.(cjs|data\.json)$/.test(path))
    await writeFile(to, relocateYarnMap(await readFile(to, 'utf8'), { from: dirname(from), to: dirname(to) }))
  return true
}
