import { delimiter, isAbsolute, join } from 'node:path'
import { partition } from 'es-toolkit'
import type { NamedText } from '../../shared/projects.ts'
import { checkoutAround } from '../system/checkout-around.ts'
import { findProgramSync, pathEntries, spellingIn } from '../system/find-program.ts'
import { isWithin, realOrSame } from '../system/paths.ts'

export type GitEnvironment = Readonly<Record<string, string | undefined>>

/** What a host knows of its projects. Without one, the checkout that git runs in counts as an untrusted project. */
export interface KnownProjects {
  /** Every workspace's folder. */
  folders(): readonly string[]
  /** What the user has trusted in the project that holds this folder. Null unless they trust that project. */
  trustedIn(folder: string): readonly NamedText[] | null
}

const hosts = new Set<KnownProjects>()

export function knowProjects(projects: KnownProjects, until: Promise<unknown>): void {
  hosts.add(projects)
  void Promise.allSettled([until]).then(() => hosts.delete(projects))
}

export function trustedIn(folder: string): readonly NamedText[] | null {
  return [...hosts].map((host) => host.trustedIn(folder)).find(Boolean) ?? null
}

/** Tells whether a path is among some project's files, which a pull or an agent may write. Its own `.git` is not. */
export function projectFileTest(checkout: string | null): (path: string) => boolean {
  const folders = [...(checkout ? [checkout] : []), ...[...hosts].flatMap((host) => host.folders())]
  const isAmong = (path: string): boolean =>
    folders.some((folder) => isWithin(folder, path) && !isWithin(join(folder, '.git'), path))
  return (path) => isAmong(path) || isAmong(realOrSame(path))
}

/** The entries of the PATH that lead into a project, and the others. A relative one does, from git's working folder. */
export function splitPath(env: GitEnvironment, checkout: string | null): { inner: string[]; outer: string[] } {
  const isProjectFile = projectFileTest(checkout)
  const [inner, outer] = partition(pathEntries(env), (entry) => !isAbsolute(entry) || isProjectFile(entry))
  return { inner, outer }
}

/** `env` with a PATH on which no project's programs are found. */
export function withOuterPath<Env extends GitEnvironment>(env: Env, cwd: string, root = checkoutAround(cwd)): Env {
  const { inner, outer } = splitPath(env, root)
  // An empty PATH would mean the working folder.
  return inner.length === 0 ? env : { ...env, [pathName(env)]: outer.join(delimiter) || '/dev/null' }
}

/** Windows spells it `Path`. */
export function pathName(env: GitEnvironment): string {
  return spellingIn(env, 'PATH')
}

/** The absolute path of a program that Pleach runs for its own ends in `cwd`. It is never one of a project's files. */
export function outerProgram(name: string, env: GitEnvironment, cwd: string): string | null {
  return programOnPath(name, withOuterPath(env, cwd))
}

function programOnPath(name: string, env: GitEnvironment): string | null {
  // Node cannot start a batch file by itself.
  return findProgramSync(name, env[pathName(env)] === undefined ? { PATH: '/usr/bin:/bin' } : env, { endings: '.exe' })
}

/** `outerEnv` comes from `withOuterPath`. */
export function gitOnPath(outerEnv: GitEnvironment): string {
  const program = programOnPath('git', outerEnv)
  if (program === null) throw new Error('git is not on the PATH. Install git 2.38 or later.')
  return program
}
