import { existsSync, statSync } from 'node:fs'
import { basename, dirname, join, relative, sep } from 'node:path'
import { memoize, uniq } from 'es-toolkit'
import type { SetupItem } from '../../../shared/setup-items.ts'
import { messageOf } from '../../../shared/errors.ts'
import { isAmong, type NamedText } from '../../../shared/projects.ts'
import { git } from '../../git/run.ts'
import { asText } from '../../system/encoding.ts'
import { isWithin, realOrSame } from '../../system/paths.ts'
import { readReal } from '../../system/real-files.ts'
import { statsBehind, namesInReach } from '../../system/stats.ts'
import { homeOf } from '../../system/user-home.ts'
import { isGitData } from '../approval-rules.ts'
import { isEnvFile, isExample } from '../consent/env-files.ts'
import { describeRule, ruleAgainst } from './deny-paths.ts'
import type { DenyRule, DenyRules, SetupPlace } from './types.ts'

const largestFile = 2_000_000
const mostFilesInFolder = 500
const deepestFolder = 4

export interface SetupFile {
  /** As it was named. In the project, that is in the workspace, even if an origin has the file. */
  readonly path: string
  readonly real: string
  readonly shown: string
  /** With `\n` for every line end. */
  readonly text: string
}

/** Reads the files of a set-up, and keeps the account of what was loaded and what was not. */
export class SetupFiles {
  readonly place: SetupPlace
  readonly items: SetupItem[] = []
  /** The files outside the project that its files lead to, and that the user has not trusted. */
  readonly waiting: NamedText[] = []
  readonly warnings: string[] = []
  readonly deny: DenyRules & { readonly rules: DenyRule[] }
  readonly #folders: readonly string[]
  /** Trust in a file outside the project does not reach what that file imports. */
  readonly #wereTrusted = new Set<string>()

  constructor(place: SetupPlace) {
    const { root, cwd, origins, env } = place
    this.place = place
    this.deny = { root, cwd, origins, home: realOrSame(homeOf(env)), rules: [] }
    this.#folders = [root, ...origins]
  }

  shown(path: string): string {
    const [folder, home] = [this.#holderOf(path), homeOf(this.place.env)]
    const name = folder ? relative(folder, path) : isWithin(home, path) ? join('~', relative(home, path)) : path
    return name.replaceAll(sep, '/')
  }

  loaded(kind: SetupItem['kind'], path: string, about: Partial<SetupItem> = {}): void {
    const file = this.shown(path)
    this.items.push({ kind, name: file, file, loaded: true, description: '', note: '', ...about })
  }

  leftOut(kind: SetupItem['kind'], path: string, note: string, about: Partial<SetupItem> = {}): null {
    this.loaded(kind, path, { ...about, note, loaded: false })
    return null
  }

  /** The same path in the workspace and in each origin. One outside the workspace is only itself. */
  everywhere(path: string): string[] {
    const { root } = this.place
    return isWithin(root, path) ? this.#folders.map((folder) => join(folder, relative(root, path))) : [path]
  }

  list(folder: string): string[] {
    return uniq(this.everywhere(folder).flatMap(namesInReach))
      .filter((name) => !name.startsWith('.'))
      .toSorted()
      .map((name) => join(folder, name))
  }

  /** The files with that ending, in subfolders too. Links can form circles, so the search is bounded. */
  listDeep(folder: string, ending: string): string[] {
    const found: string[] = []
    const pending = [{ path: folder, depth: 0 }]
    for (const { path, depth } of pending.values().take(mostFilesInFolder)) {
      if (path.endsWith(ending)) found.push(path)
      else if (depth < deepestFolder) pending.push(...this.list(path).map((it) => ({ path: it, depth: depth + 1 })))
    }
    if (pending.length > mostFilesInFolder)
      this.leftOut('other', folder, `Only its first ${mostFilesInFolder} files and folders are looked at.`)
    return found
  }

  /** The real path of a file: the workspace's own, or else an origin's that git does not track there. */
  async find(path: string): Promise<string | null> {
    const [own = path, ...others] = this.everywhere(path)
    if (isFile(own)) return realOrSame(own)
    for (const other of others.filter(isFile)) {
      const real = realOrSame(other)
      if (!(await this.#isTracked(this.#holderOf(real) ? real : other))) return real
    }
    return null
  }

  /** Null if there is no such file, or if it may not reach a model. `namer` is the file that imports it. */
  async read(kind: SetupItem['kind'], path: string, namer?: SetupFile): Promise<SetupFile | null> {
    const real = await this.find(path)
    if (real === null) return null
    const shown = this.shown(path)
    if ([path, real].some((each) => (isEnvFile(each) && !isExample(each)) || isGitData(this.shown(each))))
      return this.leftOut(kind, path, 'It may hold secrets, so it is never loaded.')
    const rule = ruleAgainst(this.deny, 'read', [path, real])
    if (rule) return this.leftOut(kind, path, `It is kept from the model by ${describeRule(rule)}.`)
    // The user's own files may lead anywhere. A project's may come from anyone.
    const isProjects = [path, namer?.path, namer?.real].some((each) => each && this.#holderOf(each))
    const isOutside = !this.#holderOf(real) && (isProjects || (namer && this.#wereTrusted.has(namer.real)))
    if (isOutside && !this.#isTrusted(real, namer?.shown ?? shown))
      return this.leftOut(kind, path, 'It lies outside the project, and waits for your trust.')
    const text = this.textOf(kind, real)
    return text === null ? null : { path, real, shown, text }
  }

  /** Takes a real path, and asks nothing of it. */
  textOf(kind: SetupItem['kind'], path: string): string | null {
    try {
      if (statSync(path).size > largestFile) return this.leftOut(kind, path, 'It is larger than 2 MB.')
      const text = asText(readReal(path))?.text.replaceAll(/\r\n?/g, '\n')
      return text ?? this.leftOut(kind, path, 'It is not text. Save it as UTF-8.')
    } catch (error) {
      return this.leftOut(kind, path, `It cannot be read: ${messageOf(error)}`)
    }
  }

  #isTrusted(real: string, name: string): boolean {
    const beside = basename(real) === 'SKILL.md' ? ', and let it read the files beside it' : ''
    const text = { name, text: `Give the model ${real}, which is outside the project${beside}.` }
    if (isAmong(this.place.trusted, text)) return Boolean(this.#wereTrusted.add(real))
    this.waiting.push(text)
    this.warnings.push(
      `${name} leads to ${real}, outside the project, which is left out. Review it in the project's settings, or with "pleach trust".`,
    )
    return false
  }

  #holderOf(path: string): string | undefined {
    return this.#folders.find((folder) => isWithin(folder, path))
  }

  async #isTracked(path: string): Promise<boolean> {
    const folder = this.#holderOf(path)
    if (!folder || !existsSync(join(folder, '.git'))) return false
    const [top = ''] = relative(folder, path).split(sep)
    return (await this.#trackedUnder(join(folder, top))).includes(this.shown(path))
  }

  readonly #trackedUnder = memoize(async (path: string) => {
    const args = ['--literal-pathspecs', 'ls-files', '-z', '--', basename(path)]
    return (await git(dirname(path), args, { expect: [0, 128] })).stdout.split('\0')
  })
}

export function isFile(path: string): boolean {
  return statsBehind(path)?.isFile() ?? false
}

/** The root first. */
export function foldersDownTo(root: string, folder: string): string[] {
  return folder === root || !isWithin(root, folder) ? [root] : [...foldersDownTo(root, dirname(folder)), folder]
}
