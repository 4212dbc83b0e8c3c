import { existsSync, readdirSync, readFileSync, statSync, type Stats } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { git } from '../git/run.ts'
import { isInToolFolder } from '../snapshots/scanner/rebuildable.ts'
import type { Variables } from '../system/environment.ts'
import { isOutOfReach, unless } from '../system/error-codes.ts'
import { canonical, isWithin } from '../system/paths.ts'
import type { Layout } from './layout.ts'
import { runLaterNames } from './run-later-names.ts'

/** Finds the paths in one workspace through which a command could have something run outside the sandbox. */
export class RunsLater {
  readonly #root: string
  #ofGit: { readonly stamp: string; readonly paths: string[] } | undefined

  constructor(root: string) {
    this.#root = root
  }

  /** Both the names and where their links lead. They need not exist. */
  async find(folders: Layout['git'], env: Variables): Promise<string[]> {
    const root = this.#root
    const named = [
      ...runLaterNames.map((name) => join(root, name)),
      ...namedByServers(root),
      ...(folders ? await this.#namedByGit(folders, env) : []),
    ]
    const real = await Promise.all(named.filter((path) => existsSync(path)).map(canonical))
    const isInGit = (path: string): boolean => folders !== null && isWithin(folders.common, path)
    return [...new Set([...named, ...real])].filter((path) => path !== root && isWithin(root, path) && !isInGit(path))
  }

  /** The hooks, and the files that git's config includes. */
  async #namedByGit({ common }: NonNullable<Layout['git']>, env: Variables): Promise<string[]> {
    const hooks = join(common, 'hooks')
    const stamp = [join(common, 'config'), hooks]
      .map((path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs)
      .join()
    if (this.#ofGit?.stamp === stamp) return this.#ofGit.paths
    const args = [
      'config',
      '--show-origin',
      '--type=path',
      '-z',
      '--get-regexp',
      String.raw`^(core\.hookspath|include(if\..*)?\.path)$`,
    ]
    const { stdout } = await git(this.#root, args, { expect: [0, 1, 128], env: { HOME: env.HOME } })
    const paths = [...stdout.matchAll(/file:([^\0]+)\0([^\n]+)\n([^\0]+)\0/g)].map(([, file = '', key, value = '']) => {
      if (key !== 'core.hookspath') return resolve(this.#root, dirname(file), value)
      // Husky keeps its own scripts in `_`, and the project's beside that.
      return resolve(this.#root, basename(value) === '_' ? dirname(value) : value)
    })
    paths.push(
      hooks,
      ...(existsSync(hooks) ? readdirSync(hooks) : [])
        .filter((name) => !name.endsWith('.sample'))
        .map((name) => join(hooks, name)),
    )
    return (this.#ofGit = { stamp, paths }).paths
  }
}

/** The scripts that the project's MCP servers start with, as in `node tools/server.js`. Their data files are not. */
function namedByServers(root: string): string[] {
  const statOf = (path: string): Stats | undefined => unless(isOutOfReach, () => statSync(path))
  const file = join(root, '.mcp.json')
  const text = statOf(file)?.isFile() ? readFileSync(file, 'utf8') : ''
  const words = text.replaceAll(/\$\{(workspaceFolder|CLAUDE_PROJECT_DIR)[^}]*\}/g, '.').match(/[^"\s\0]+/g) ?? []
  const folders = [root, ...words.map((word) => resolve(root, word)).filter((path) => statOf(path)?.isDirectory())]
  return [...new Set(folders)]
    .flatMap((folder) => words.map((word) => resolve(folder, word)))
    .filter((path) => {
      const stats = statOf(path)
      return stats?.isFile() && (/\.([cm]?[jt]s|py|rb|sh|php|jar)$/.test(path) || (stats.mode & 0o100) !== 0)
    })
    .filter((path) => !isInToolFolder(path.slice(root.length)))
}
