import { existsSync } from 'node:fs'
import { basename, join, relative, sep } from 'node:path'
import type { CopyRecord } from '../../db/dependencies.ts'
import { namesIn, statOf } from '../../snapshots/disk.ts'
import { isAtOrUnder, nameOf, parentOf } from '../../snapshots/paths.ts'
import type { Variables } from '../../system/environment.ts'
import { isWithin, realOrSame } from '../../system/paths.ts'
import { isPythonEnvironment, outsideEnvironment } from './python.ts'

/** A folder to copy. */
export type Dependency = Pick<CopyRecord, 'path' | 'source' | 'kind'> & {
  /** A Python environment that the project does not hold, and so has no rule to ignore. */
  readonly isOutside?: boolean
}

export function isCache({ kind }: Pick<Dependency, 'kind'>): boolean {
  return kind === 'cargo' || kind === 'cache'
}

function kindOf(root: string, path: string, source: string): Dependency['kind'] | null {
  const name = nameOf(path)
  const isBeside = (...files: string[]): boolean => files.some((file) => existsSync(join(root, parentOf(path), file)))
  if (isPythonEnvironment(source)) return 'python'
  if (name === 'node_modules' && basename(source) === name) return 'node'
  // Any other link could lead to something that is none of the project's business.
  if (source !== join(root, path)) return null
  if (/(^|\/)\.yarn(\/(cache|unplugged|releases|plugins))?$|\.egg-info$/.test(path)) return 'plain'
  if (/(^|\/)vendor(\/bundle)?$/.test(path)) {
    return isBeside('composer.json', 'go.mod', 'Gemfile', '../Gemfile') ? 'plain' : null
  }
  if (name === 'target' && isBeside('Cargo.toml')) return 'cargo'
  // These go by their inputs' contents, and so hold wherever they lie.
  return name === '.mypy_cache' || name === '.turbo' ? 'cache' : null
}

/** The folders that a worktree of `root` needs, caches last. `ignored` is what git ignores there. */
export function findDependencies(root: string, ignored: readonly string[], env: Variables): Dependency[] {
  const outside = outsideEnvironment(root, env)
  const listed = ignored.filter((path) => /\/$|(^|\/)(node_modules|\.?v?env)$/.test(path))
  const paths = listed.flatMap((listing) => {
    const path = listing.replace(/\/$/, '')
    const isShelf = /(^|\/)\.(direnv|venvs)$/.test(path)
    return isShelf ? (namesIn(join(root, path)) ?? []).map((name) => `${path}/${name}`) : path
  })
  if (outside && isWithin(root, outside)) paths.push(relative(root, outside).replaceAll(sep, '/'))

  const found: Dependency[] = []
  for (const path of paths.toSorted()) {
    if (found.some((outer) => isAtOrUnder(path, outer.path))) continue
    const source = realOrSame(join(root, path))
    const kind = statOf(source)?.isDirectory() && kindOf(root, path, source)
    if (kind) found.push({ path, source, kind })
  }
  if (outside && !found.some(({ source }) => source === outside)) {
    // Poetry, Pipenv and uv all look in `.venv` first.
    const path = statOf(join(root, '.venv')) ? '.venv-active' : '.venv'
    found.push({ path, source: outside, kind: 'python', isOutside: true })
  }
  return [...found.filter((each) => !isCache(each)), ...found.filter(isCache)]
}

/** The single files that an install leaves among the sources, and without which they do not run. */
export function findInstalledFiles(ignored: readonly string[], found: readonly Dependency[]): string[] {
  const ofYarn = /(^|\/)(\.pnp\.(cjs|data\.json|loader\.mjs)|\.yarn\/install-state\.gz)$/
  const ofPython = /(^|\/)_version\.py$|\.((cpython|pypy|abi3)[^/]*\.so|pyd)$/
  const hasPython = found.some(({ kind }) => kind === 'python')
  const wanted = ignored.filter((path) => ofYarn.test(path) || (hasPython && ofPython.test(path)))
  return wanted.filter((path) => !found.some((folder) => isAtOrUnder(path, folder.path)))
}
