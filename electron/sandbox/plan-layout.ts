import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { homedir, tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { foldersOf } from '../git/state/read.ts'
import { statOf } from '../snapshots/disk.ts'
import { entryPoint } from '../system/entry-points.ts'
import type { Variables } from '../system/environment.ts'
import { canonical, isWithin } from '../system/paths.ts'
import { withoutCredentials } from './credentials.ts'
import { prepareHome, type PreparedHome } from './home.ts'
import { alwaysHidden, type Layout } from './layout.ts'

export function gitFoldersOf(root: string): Layout['git'] {
  if (!existsSync(join(root, '.git'))) return null
  const { own, shared } = foldersOf(root)
  // They are shown to the sandbox, so a `.git` file must not be able to name any other folder.
  return existsSync(join(own, 'HEAD')) && existsSync(join(shared, 'objects'))
    ? { own: realpathSync.native(own), common: realpathSync.native(shared) }
    : null
}

/** A remote's address often holds a token. Null if the repository's config has none. */
export function gitConfigWithoutKeys({ common }: NonNullable<Layout['git']>): string | null {
  const file = join(common, 'config')
  const text = existsSync(file) ? readFileSync(file, 'utf8') : ''
  // A section's header stays, or its settings would join the section above.
  const bare = text.replaceAll(/^.+$/gm, (line) => withoutCredentials(line) ?? (/^\s*\[/.test(line) ? line : ''))
  return bare === text ? null : bare
}

/** The repositories whose objects this one borrows. */
function alternatesOf({ common }: NonNullable<Layout['git']>): string[] {
  const file = join(common, 'objects', 'info', 'alternates')
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : []
  return lines.filter((line) => /^[^#]/.test(line)).map((line) => resolve(common, 'objects', line))
}

/** The files of this machine's services. A read-only mount does not keep a command from connecting to one. */
function boundSockets(): string[] {
  const table = process.platform === 'linux' ? readFileSync('/proc/net/unix', 'utf8') : ''
  return [...new Set(table.match(/(?<= )\/.*$/gm))].filter(
    (path) => !/^\/(run|tmp|dev)\//.test(path) && statOf(path)?.isSocket(),
  )
}

/** What the launcher itself runs from. */
function ownFiles(): string[] {
  let project = dirname(entryPoint('launcher'))
  while (!existsSync(join(project, 'package.json')) && project !== dirname(project)) project = dirname(project)
  const packages = createRequire(import.meta.url)
    .resolve('koffi')
    .replace(/(?<=\/node_modules)\/.*/, '')
  return [project, packages, 'electron' in process.versions ? dirname(process.execPath) : process.execPath]
}

interface Request extends Omit<Layout, 'home' | 'hidden' | 'visible'> {
  readonly env: Variables
  readonly standIn: string
  /** Pleach's own folders. */
  readonly data: readonly string[]
  /** The user's `sandbox.read`. */
  readonly extra: readonly string[]
}

export function homeOf(env: Variables): Promise<string> {
  return canonical(env.HOME || homedir())
}

/** The whole layout, and the variables that go with its home. */
export async function planLayout({
  env,
  standIn,
  data,
  extra,
  ...rest
}: Request): Promise<{ layout: Layout } & Pick<PreparedHome, 'variables' | 'problems' | 'release'>> {
  const { root, git, temporary, copies } = rest
  const real = await homeOf(env)
  if (isWithin(root, real))
    throw new Error("This workspace holds the user's whole home, with their keys. Open a project's own folder.")
  for (const folder of [standIn, temporary]) mkdirSync(folder, { recursive: true, mode: 0o700 })
  writeFileSync(join(copies, 'empty'), '')
  const config = git && gitConfigWithoutKeys(git)
  if (config) writeFileSync(join(copies, 'config'), config)
  else rmSync(join(copies, 'config'), { force: true })
  const checkout = git && git.own !== git.common ? dirname(git.common) : undefined
  const home = await prepareHome({ env, standIn, root, checkout, extra })
  // One in the workspace is left to the monitor, since a mount there could leave a file behind.
  const sockets = boundSockets().filter((path) => !isWithin(root, path))
  const hidden = await Promise.all(
    [...alwaysHidden, homedir(), tmpdir(), ...data, ...home.hidden, ...sockets].map(canonical),
  )
  const visible = [
    ...(await Promise.all([...ownFiles(), ...(git ? alternatesOf(git) : [])].map(canonical))),
    ...home.visible,
  ]
  const layout = { ...rest, home: { real, standIn }, hidden: hidden.filter((path) => path !== '/'), visible }
  return { ...home, layout }
}
