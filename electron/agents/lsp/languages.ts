import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, extname, join } from 'node:path'
import { attempt } from 'es-toolkit'
import type { Settings } from '../../../shared/settings.ts'
import type { Variables } from '../../system/environment.ts'

/** Where a server is looked for. */
export interface Search {
  /** In a sandbox it may be the project's own, and run the project's code. */
  readonly confined: boolean
  which(program: string): Promise<string | null>
}

export interface ServerProgram {
  readonly command: readonly string[]
  readonly env?: Variables
  /** Sent with `initialize`. */
  readonly options?: object
  /** By section, for a server that asks. */
  readonly settings?: Readonly<Record<string, object>>
  /** It answers with nothing until it says that it has loaded the project. */
  readonly reportsLoading?: boolean
}

export interface Language {
  readonly name: string
  readonly extensions: readonly string[]
  /** With one of these in the root, its server starts with the turn. */
  readonly markers: readonly string[]
  find(search: Search): Promise<ServerProgram | null>
}

const typescript: Language = {
  name: 'typescript',
  extensions: ['.ts', '.tsx', '.mts', '.cts', '.js', '.jsx', '.mjs', '.cjs'],
  markers: ['tsconfig.json', 'jsconfig.json'],
  async find({ confined, which }) {
    const compiler = await which('tsc')
    const installed = compiler ? typescriptOf(compiler) : null
    // Both would otherwise have npm fetch typings.
    if (compiler && installed && installed.major >= 7) {
      const settings = { 'js/ts': { tsserver: { automaticTypeAcquisition: { enabled: false } } } }
      return { command: [compiler, '--lsp', '--stdio'], settings }
    }
    const program = await which('typescript-language-server')
    if (!program || !(confined || installed)) return null
    // Without a path it loads the workspace's TypeScript, with the plugins beside that.
    const tsserver = { useSyntaxServer: 'never', path: installed ? join(installed.folder, 'lib') : undefined }
    return { command: [program, '--stdio'], options: { disableAutomaticTypingAcquisition: true, tsserver } }
  },
}

/** The package behind a `tsc`, which is a link into it or a package manager's script near it. */
function typescriptOf(compiler: string): { folder: string; major: number } | null {
  const near = ['../typescript', 'node_modules/typescript'].map((path) => join(dirname(compiler), path))
  for (const folder of [dirname(dirname(realpathSync(compiler))), ...near]) {
    const [, manifest] = attempt(() => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')))
    if (manifest?.name === 'typescript') return { folder, major: parseInt(manifest.version) }
  }
  return null
}

const python: Language = {
  name: 'python',
  extensions: ['.py', '.pyi'],
  markers: ['pyproject.toml', 'pyrightconfig.json', 'setup.py', 'requirements.txt'],
  async find({ confined, which }) {
    const program = (await which('pyright-langserver')) ?? (await which('basedpyright-langserver'))
    const pythonPath = program && ((await which('python3')) ?? (await which('python')))
    // Told of no interpreter, it may run the one in the project's `.venv`.
    if (!program || !(confined || pythonPath)) return null
    return { command: [program, '--stdio'], settings: { python: { pythonPath } } }
  },
}

const go: Language = {
  name: 'go',
  extensions: ['.go'],
  markers: ['go.mod', 'go.work'],
  async find({ confined, which }) {
    const program = await which('gopls')
    // A module can name a toolchain to fetch and run, and flags for the C compiler.
    const env: Variables = confined ? {} : { GOTOOLCHAIN: 'local', CGO_ENABLED: '0', GOPROXY: 'off' }
    return program ? { command: [program], env, options: { pullDiagnostics: true } } : null
  },
}

const rust: Language = {
  name: 'rust',
  extensions: ['.rs'],
  markers: ['Cargo.toml'],
  async find({ confined, which }) {
    // No setting keeps it from the programs that `.cargo/config.toml` and `rust-toolchain.toml` name.
    const program = confined ? await which('rust-analyzer') : null
    const options = { checkOnSave: false, cargo: { targetDir: '/tmp/rust-analyzer' } }
    return program ? { command: [program], options, reportsLoading: true } : null
  },
}

/** The user's own come first, and replace or turn off a built-in one of the same name. */
export function languagesOf({ languageServers, limits }: Settings, env: Variables): Language[] {
  if (limits.languageServers === 0 || env.PLEACH_LANGUAGE_SERVERS === 'off') return []
  const own = Object.entries(languageServers).flatMap(([name, server]): Language[] => {
    if (!server) return []
    const [wanted = '', ...args] = server.command
    const find: Language['find'] = async ({ confined, which }) => {
      const program = confined || server.unconfined ? await which(wanted) : null
      return program ? { command: [program, ...args], options: server.options } : null
    }
    return [{ name, extensions: server.extensions, markers: [], find }]
  })
  return [...own, ...[typescript, python, go, rust].filter(({ name }) => !(name in languageServers))]
}

export function isUsedIn(root: string, { markers }: Language): boolean {
  return markers.some((name) => existsSync(join(root, name)))
}

/** The protocol's name for a file's language. */
export function languageIdOf(path: string, { name }: Language): string {
  const extension = extname(path)
  if (!typescript.extensions.includes(extension)) return name
  return `${extension.includes('j') ? 'javascript' : 'typescript'}${extension.endsWith('x') ? 'react' : ''}`
}
