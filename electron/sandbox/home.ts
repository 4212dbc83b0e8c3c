import { statSync } from 'node:fs'
import { isAbsolute, join, relative } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { projectFolders, skillFolders, userFolders } from '../settings/agent-folders.ts'
import type { Variables } from '../system/environment.ts'
import { canonical, isWithin } from '../system/paths.ts'
import { expandHome, homeOf } from '../system/user-home.ts'
import { type GitCopy, gitCopy } from './home/git-copy.ts'
import { keyPlaces } from './home/key-places.ts'
import { type Way, wayTo } from './home/links.ts'
import { holdStandIn, put } from './home/stand-in.ts'
import { toolCopies } from './home/tool-copies.ts'
import { interpreterPaths, managerVariables, pnpmHome, toolchainPaths } from './home/toolchains.ts'
import { alwaysHidden } from './layout.ts'
import { filesAmong, readToolSettings, realPathOf, type SettingsFile } from './tools/read.ts'

export interface HomeOptions {
  /** The user's own variables. */
  readonly env: Variables
  readonly standIn: string
  /** The workspace. */
  readonly root: string
  /** The project's checkout, if the workspace is a worktree of it. */
  readonly checkout?: string
  /** The setting `sandbox.read`. */
  readonly extra: readonly string[]
}

export interface PreparedHome {
  /** None lies in another. One that is reached through a hidden link is here by that name too, to be mounted at both. */
  readonly visible: string[]
  /** Files and folders, all of which exist. One may lie in a visible folder, or hold a visible path: the deeper wins. */
  readonly hidden: string[]
  /** To lay over those of `sandboxVariables`. */
  readonly variables: Variables
  /** What was left out and why, for the user. */
  readonly problems: string[]
  /** To call when the sandbox has ended. Until then, clean-up leaves the stand-in alone. */
  readonly release: () => void
}

/** No sandbox sees these. */
const privateFolders = ['/tmp', '/var/tmp', '/private/tmp', '/private/var/folders', ...alwaysHidden]

/** Works out what a sandbox may see of the user's files, and gives the stand-in their settings without credentials. */
export async function prepareHome({ env, standIn, root, checkout, extra }: HomeOptions): Promise<PreparedHome> {
  const home = await canonical(homeOf(env))
  const problems: string[] = []
  const fromGit = gitCopy(env, home, root).catch((error: unknown): GitCopy => {
    problems.push(`The sandbox goes without your git settings: ${messageOf(error)}`)
    return { text: '', secret: [], named: [] }
  })
  const settings = await readToolSettings(env, home, root)
  const homeInside = process.platform === 'darwin' ? standIn : home
  const store = join(homeInside, pnpmStore(settings.files, env, home))
  const tools = await toolCopies(settings.files, { env, home }, { pnpm: { 'store-dir': store } })

  const keys = keyPlaces(env, home)
  const isPrivate = (path: string): boolean => [home, ...privateFolders].some((folder) => isWithin(folder, path))
  const isHidden = (path: string): boolean => isPrivate(path) || keys.some((key) => isWithin(key, path))
  // A folder of settings is hidden whole, but may hold a toolchain or git's excludes.
  const sealed = keys.filter(
    (key) =>
      ![env.XDG_CONFIG_HOME, env.XDG_STATE_HOME, env.XDG_RUNTIME_DIR].some(
        (path) => path && [path, realPathOf(path)].includes(key),
      ),
  )
  const objection = ({ real, links }: Way): string | null => {
    if (links.some(({ link }) => isWithin(root, link))) return 'the way to it leads through a link in the workspace'
    if ([home, standIn, ...privateFolders].some((path) => isWithin(real, path)))
      return "it holds a whole home, Pleach's data or the temporary files"
    const key = keys.find((path) => isWithin(real, path)) ?? sealed.find((path) => isWithin(path, real))
    return key ? `${key} is a place for keys` : null
  }

  const around = { env, home, root, isHidden }
  const asked = extra.map((path) => expandHome(path, home))
  // A worktree lacks the project's ignored skills. One that is a link may have come from anyone.
  const ofProject = checkout ? skillFolders(projectFolders(checkout)).filter((path) => realPathOf(path) === path) : []
  const found = [
    ...toolchainPaths(around),
    ...interpreterPaths(around),
    ...skillFolders(userFolders(env)),
    ...ofProject,
  ]
  const git = await fromGit
  const names = [...new Set([...found, ...tools.named, ...git.named, ...asked])].flatMap((path) => {
    const way = isAbsolute(path) ? wayTo(path) : null
    const reason = way && objection(way)
    if (reason && asked.includes(path)) problems.push(`sandbox.read names ${path}, which stays hidden: ${reason}.`)
    if (!way || reason || isWithin(root, way.real)) return []
    return [way.real, ...way.links.filter(({ link }) => isHidden(link)).map(({ name }) => name)].filter(
      (name) => isHidden(name) || ofProject.includes(name),
    )
  })
  const visible = outermost(names)

  const files = filesAmong([...tools.secret, ...git.secret, ...visible.map((path) => join(path, '.env'))])
  const secrets = [...keys.filter((key) => realPathOf(key) === key && isFileOrFolder(key)), ...files]
  const isShown = (path: string): boolean => [root, ...visible].some((folder) => isWithin(folder, path))
  const hidden = [
    ...outermost(secrets.filter((path) => !isShown(path) && !isWithin(home, path) && !isWithin(path, root))),
    ...outermost(secrets.filter((path) => isShown(path) && path !== root)).flatMap((path) => [
      path,
      ...aliasesOf(path, visible),
    ]),
  ]

  const release = holdStandIn(standIn)
  for (const [path, text] of [...tools.copies, ['.gitconfig', git.text] as const]) {
    try {
      put(standIn, path, text)
    } catch (error) {
      problems.push(`Cannot write ~/${path} for the sandbox: ${messageOf(error)}`)
    }
  }

  const variables = {
    ...managerVariables(env, home),
    HOME: homeInside,
    pnpm_config_store_dir: store,
    pnpm_config_confirm_modules_purge: 'false',
  }
  return { visible, hidden, variables, release, problems: [...settings.problems, ...problems] }
}

/**
 * Where pnpm's store is, from the home. Left to choose, pnpm would make one in the workspace, as it cannot link across
 * mounts. And it accepts only a node_modules whose store had the same path, so this is the user's own where it can be.
 * Where it cannot, `pnpm install` must be able to make node_modules again with no terminal to ask on.
 */
function pnpmStore(files: readonly SettingsFile[], env: Variables, home: string): string {
  const set = files
    .map(({ tree }) => tree?.['store-dir'] ?? tree?.storeDir)
    .findLast((path) => typeof path === 'string')
  const own = expandHome(
    env.pnpm_config_store_dir || env.npm_config_store_dir || set || join(pnpmHome(env, home), 'store'),
    home,
  )
  return isWithin(home, own) ? relative(home, own) : '.local/share/pnpm/store'
}

function isFileOrFolder(path: string): boolean {
  const stats = statSync(path)
  return stats.isFile() || stats.isDirectory()
}

/** The other names that `path` has where a visible folder is mounted in the place of a link. */
function aliasesOf(path: string, visible: readonly string[]): string[] {
  return visible.flatMap((name) => {
    const real = realPathOf(name) ?? name
    return real !== name && isWithin(real, path) ? [join(name, relative(real, path))] : []
  })
}

function outermost(paths: readonly string[]): string[] {
  const all = [...new Set(paths)].sort()
  return all.filter((path) => !all.some((other) => other !== path && isWithin(other, path)))
}
