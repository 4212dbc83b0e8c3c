import { type Dirent, existsSync, readdirSync, statSync } from 'node:fs'
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path'
import type { Variables } from '../../system/environment.ts'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { isWithin } from '../../system/paths.ts'
import { pythonEnvironments } from '../../system/python-environments.ts'
import { realPathOf } from '../tools/read.ts'
import { under } from './key-places.ts'
import { wayTo } from './links.ts'

/** Each manager of toolchains by the variable that moves it, and where it is otherwise. `DATA` is XDG_DATA_HOME. */
const managers: Record<string, string> = {
  NVM_DIR: '.nvm .config/nvm',
  FNM_DIR: 'DATA/fnm .fnm',
  VOLTA_HOME: '.volta',
  NODENV_ROOT: '.nodenv',
  ASDF_DATA_DIR: '.asdf',
  MISE_DATA_DIR: 'DATA/mise',
  PYENV_ROOT: '.pyenv',
  UV_PYTHON_INSTALL_DIR: 'DATA/uv/python',
  RUSTUP_HOME: '.rustup',
  RBENV_ROOT: '.rbenv',
  SDKMAN_DIR: '.sdkman',
  PLAYWRIGHT_BROWSERS_PATH: '.cache/ms-playwright Library/Caches/ms-playwright',
}

/** Variables that name a toolchain, certificates or a folder of packages. */
const naming =
  /^(JAVA_HOME|GOROOT|MAVEN_HOME|M2_HOME|GRADLE_HOME|DOTNET_ROOT|ANDROID_(HOME|SDK_ROOT)|GEM_HOME|ASDF_DIR|CONDA_PREFIX|(PIP|UV)_FIND_LINKS|PIP_CERT|SSL_CERT_(FILE|DIR)|NIX_SSL_CERT_FILE|GRPC_DEFAULT_SSL_ROOTS_FILE_PATH|.*_CA_?(BUNDLE|CERTS(_FILE)?|FILE|INFO|PATH))$/i

const alsoInHome =
  '.tool-versions .nvmrc .node-version .python-version .local/state/mise/trusted-configs .m2/toolchains.xml .jdks .rvm .cache/puppeteer'

/** What shows that a folder is one installation, and holds nothing else. */
const installed = 'pyvenv.cfg conda-meta include/node lib/jvm.cfg pkg/tool bin/m2.conf lib/rustlib Cellar'

/** The system's own programs need nothing hidden, and those of Windows, on the PATH of WSL, cannot run. */
const systemPrograms = /^(\/usr)?\/s?bin\/?$|^\/mnt\/[a-z]\//

export interface Surroundings {
  readonly env: Variables
  readonly home: string
  readonly root: string
  isHidden(path: string): boolean
}

/** Where the managers are, since they can no longer tell from HOME and the XDG variables. */
export function managerVariables(env: Variables, home: string): Variables {
  const data = env.XDG_DATA_HOME || join(home, '.local/share')
  const found = Object.entries(managers).flatMap(([name, usual]) => {
    const places = usual.split(' ').map((path) => (path.startsWith('DATA') ? data + path.slice(4) : join(home, path)))
    const place = env[name] || places.find((path) => existsSync(path))
    return place ? [[name, place]] : []
  })
  return Object.fromEntries(found)
}

export function pnpmHome(env: Variables, home: string): string {
  const usual = join(home, process.platform === 'darwin' ? 'Library' : '.local/share')
  return env.PNPM_HOME || join(env.XDG_DATA_HOME || usual, 'pnpm')
}

/** What the user's programs need to run. These are candidates: they may be missing, links, or not fit to show. */
export function toolchainPaths(around: Surroundings): string[] {
  const { env, home, root } = around
  const pnpm = pnpmHome(env, home)
  const onPath = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder) && !isWithin(root, folder))
  const programs = [...new Set(onPath.map((folder) => join(folder, '.')))].filter(
    (folder) => !systemPrograms.test(folder),
  )
  const known = [
    ...Object.values(managerVariables(env, home)),
    ...Object.entries(env).flatMap(([name, value]) => (naming.test(name) ? value.split(/[:\s]/).concat(value) : [])),
    ...under(home, alsoInHome),
  ].filter((path) => isAbsolute(path))
  const isCovered = (path: string): boolean => known.some((folder) => folder !== home && isWithin(folder, path))
  const corepack = env.COREPACK_HOME || join(env.XDG_CACHE_HOME || join(home, '.cache'), 'node/corepack')
  return [
    ...known,
    ...programs.filter((folder) => folder !== pnpm).flatMap(withPrefix),
    ...programs.filter((folder) => !isCovered(folder)).flatMap((folder) => linkedPrograms(folder, around)),
    // One by one, so that pnpm's store beside them can be written, and corepack can add a version.
    ...pathsIn(pnpm).filter((path) => !/^(store|\.tools)$/.test(basename(path))),
    ...pathsIn(join(corepack, 'v1')).flatMap(pathsIn),
    join(corepack, 'lastKnownGood.json'),
    ...(env.VIRTUAL_ENV && isAbsolute(env.VIRTUAL_ENV) ? withPrefix(join(env.VIRTUAL_ENV, 'bin')) : []),
  ]
}

/**
 * The Python behind each virtual environment. A command can point the workspace's anywhere, so nothing on the way
 * counts: only what is, by its own files, an installation of Python, and of that only the program and its library.
 */
export function interpreterPaths({ env, root }: Surroundings): string[] {
  return [...pythonEnvironments.map((name) => join(root, name)), env.VIRTUAL_ENV].flatMap((folder) =>
    folder && isAbsolute(folder) ? pythonBehind(join(folder, 'bin/python'), root) : [],
  )
}

function pythonBehind(link: string, root: string): string[] {
  const way = wayTo(link)
  const prefix = way && /^(.*)\/bin\/(python|pypy)[\d.]*t?$/.exec(way.real)?.[1]
  if (!way || !prefix || isWithin(root, prefix)) return []
  const parts = under(prefix, 'lib lib64 include').filter((path) => realPathOf(path) === path)
  if (!parts.flatMap(pathsIn).some((path) => existsSync(join(path, 'os.py')))) return []
  return [way.links.find((step) => !isWithin(root, step.link))?.name ?? way.real, ...parts]
}

/** A folder of programs, with what they load from beside it. Never a bare prefix such as ~/.local or ~/.cargo. */
function withPrefix(folder: string): string[] {
  if (!/^(s?bin|condabin)$/.test(basename(folder))) return [folder]
  const prefix = dirname(folder)
  const isProject = existsSync(join(prefix, '.git')) && !existsSync(join(prefix, 'Cellar'))
  const isInstallation = under(prefix, installed).some((path) => existsSync(path)) && !isProject
  return [
    folder,
    ...(isInstallation && basename(prefix) !== '.local' ? [prefix] : under(prefix, 'lib lib64 libexec include')),
  ]
}

function linkedPrograms(folder: string, { root, isHidden }: Surroundings): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const link = join(folder, entry.name)
    const real = entry.isSymbolicLink() && realPathOf(link)
    if (!real || !isHidden(real) || dirname(real) === folder) return []
    const stats = statSync(real)
    const way = wayTo(link)
    if (!stats.isFile() || !(stats.mode & 0o111) || !way || way.links.some((step) => isWithin(root, step.link)))
      return []
    const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0]
    if (modules) return [link, modules]
    if (basename(dirname(real)) !== 'bin') return [link]
    // As pipx and uv install a tool: in an environment of its own.
    return [link, ...withPrefix(dirname(real)), ...pythonBehind(join(dirname(real), 'python'), root)]
  })
}

function entriesOf(folder: string): Dirent[] {
  return unless(isOutOfReach, () => readdirSync(folder, { withFileTypes: true })) ?? []
}

function pathsIn(folder: string): string[] {
  return entriesOf(folder).map(({ name }) => join(folder, name))
}
