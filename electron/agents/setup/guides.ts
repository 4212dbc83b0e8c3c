import { dirname, join, relative, resolve, sep } from 'node:path'
import { uniq } from 'es-toolkit'
import picomatch from 'picomatch'
import { userFolders } from '../../settings/agent-folders.ts'
import { isInToolFolder } from '../../snapshots/scanner/rebuildable.ts'
import { isWithin } from '../../system/paths.ts'
import { expandHome, homeOf } from '../../system/user-home.ts'
import { foldersDownTo, type SetupFile, type SetupFiles } from './files.ts'
import { splitFrontMatter } from './front-matter.ts'
import type { Guide } from './types.ts'

const longestGuide = 40_000
const longestTogether = 160_000
const deepestImport = 5
const mostImports = 100

const besideAgentsMd = ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.local.md', 'CLAUDE.local.md']
export const guideNames = ['AGENTS.override.md', 'AGENTS.md', ...besideAgentsMd]

const code = /^[ \t]*(`{3,}|~{3,})[^]*?(?:^[ \t]*\1|$(?![^]))|(`{1,2})[^\n]*?\2/gm
const codeOrComment = new RegExp(`${code.source}|^<!--[^]*?(?:-->[ \\t]*\\n?|$(?![^]))`, 'gm')
const imported = /(?<=^|[\s(*_])@((?:\\ |\S){1,1000})/g

/** The instructions of a set-up. Each is handed out once. */
export class Guides {
  readonly #files: SetupFiles
  /** Real paths and texts: CLAUDE.md is often a link to AGENTS.md, or a copy of it. */
  readonly #given = new Set<string>()
  readonly #visited = new Set<string>()
  readonly #byPath: { file: SetupFile; applies: (path: string) => boolean }[] = []
  #room: number

  /** At about four characters a token, they take at most half of a small context. */
  constructor(files: SetupFiles, contextWindow = Infinity) {
    this.#room = Math.min(longestTogether, 2 * contextWindow)
    this.#files = files
  }

  /** The user's own, and then the project's down to the working folder, so that the nearest come last. */
  async atStart(): Promise<Guide[]> {
    const { root, cwd, env } = this.#files.place
    const { claude, codex, agents } = userFolders(env)
    const guides = [
      ...(await this.#agentsMd(agents)),
      ...(await this.#agentsMd(codex)),
      ...(await this.#load(join(claude, 'CLAUDE.md'))),
      ...(await this.#rules(join(claude, 'rules'), root)),
    ]
    for (const folder of foldersDownTo(root, cwd)) guides.push(...(await this.inFolder(folder)))
    return guides
  }

  /** Those that begin to apply once the agent works on these real paths. A dependency's are not the project's. */
  async forPaths(paths: readonly string[]): Promise<Guide[]> {
    const { root } = this.#files.place
    const own = paths.filter((path) => isWithin(root, path) && !isInToolFolder(this.#files.shown(path)))
    const guides: Guide[] = []
    for (const folder of uniq(own.flatMap((path) => foldersDownTo(root, path))))
      guides.push(...(await this.inFolder(folder)))
    for (const { file, applies } of this.#byPath) if (own.some(applies)) guides.push(...(await this.#take(file)))
    return guides
  }

  async inFolder(folder: string): Promise<Guide[]> {
    if (this.#visited.has(folder)) return []
    this.#visited.add(folder)
    const guides = await this.#agentsMd(folder)
    for (const name of besideAgentsMd) guides.push(...(await this.#load(join(folder, name))))
    return [...guides, ...(await this.#rules(join(folder, '.claude', 'rules'), folder))]
  }

  /** Takes the rules that wait for a path too, for an account of all that may be loaded. */
  async takeRest(): Promise<void> {
    for (const { file } of this.#byPath) await this.#take(file)
  }

  async #agentsMd(folder: string): Promise<Guide[]> {
    const plain = join(folder, 'AGENTS.md')
    const override = await this.#load(join(folder, 'AGENTS.override.md'))
    if (override.length === 0) return this.#load(plain)
    const real = await this.#files.find(plain)
    if (real && !this.#given.has(real))
      this.#files.leftOut('instructions', plain, 'AGENTS.override.md takes its place.')
    return override
  }

  async #rules(folder: string, base: string): Promise<Guide[]> {
    const guides: Guide[] = []
    for (const path of this.#files.listDeep(folder, '.md')) {
      const found = await this.#files.read('instructions', path)
      if (!found) continue
      const { fields, body } = await splitFrontMatter(found.text)
      const [file, patterns] = [{ ...found, text: body }, fields.list('paths')?.filter(Boolean) ?? []]
      if (patterns.length === 0) guides.push(...(await this.#take(file)))
      else {
        const anyDepth = patterns.map((pattern) => (pattern.includes('/') ? pattern : `**/${pattern}`))
        const matches = picomatch(anyDepth, { dot: true, windows: sep === '\\' })
        this.#byPath.push({ file, applies: (each) => matches(relative(base, each)) })
      }
    }
    return guides
  }

  async #load(path: string): Promise<Guide[]> {
    const file = await this.#files.read('instructions', path)
    return file ? this.#take(file) : []
  }

  /** `importers` lead to the file, the nearest first. */
  async #take(file: SetupFile, importers: readonly SetupFile[] = []): Promise<Guide[]> {
    const whole = file.text
      .replace(codeOrComment, (match) => (match.startsWith('<!--') && match.includes('-->') ? '' : match))
      .trim()
    // The same words in two folders, such as "@AGENTS.md", say different things.
    const words = `${dirname(file.path)}\0${whole}`
    if (whole === '' || this.#given.has(file.real) || this.#given.has(words)) return []
    this.#given.add(file.real).add(words)
    const text = whole.slice(0, Math.min(longestGuide, this.#room))
    this.#room -= text.length
    const isCut = text.length < whole.length
    this.#files.loaded('instructions', file.path, {
      description: importers[0] ? `Imported by ${importers[0].shown}` : '',
      note: isCut ? `It is cut after ${text.length} characters.` : '',
    })
    const guides = [{ file: file.shown, text: isCut ? `${text}\n[Cut for length; read the file for the rest.]` : text }]
    const names = uniq([...whole.replace(code, ' ').matchAll(imported)].map(([, name = '']) => name))
    for (const name of names.slice(0, mostImports)) guides.push(...(await this.#import(name, [file, ...importers])))
    return guides
  }

  async #import(written: string, importers: readonly [SetupFile, ...SetupFile[]]): Promise<Guide[]> {
    const files = this.#files
    const [namer] = importers
    const name = expandHome(written.replaceAll('\\ ', ' '), homeOf(files.place.env))
    const bare = name.replace(/#.*|[.,;:!?)*_'"]+$/, '')
    // A path that leaves a worktree was written for the checkout. One in a linked file may be meant from either end.
    const folders = [...files.everywhere(namer.path), namer.real].map((path) => dirname(path))
    const { root } = files.place
    const paths = uniq([name, bare].flatMap((each) => folders.map((folder) => resolve(folder, each))))
    const isInOrigin = (path: string): boolean => files.everywhere(resolve(root, files.shown(path))).includes(path, 1)
    for (const path of paths.filter((each, index) => index === 0 || !isInOrigin(each))) {
      if (!(await files.find(path))) continue
      const file =
        importers.length > deepestImport
          ? files.leftOut('instructions', path, `Imports are followed ${deepestImport} deep.`)
          : await files.read('instructions', path, namer)
      return file ? this.#take(file, importers) : []
    }
    // Any other word after an @ is likelier a person or a package.
    if (bare.endsWith('.md'))
      files.leftOut('instructions', resolve(dirname(namer.path), bare), `${namer.shown} imports it, but it is missing.`)
    return []
  }
}
