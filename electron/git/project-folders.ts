import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, dirname, isAbsolute, join } from 'node:path'
import { partition } from 'es-toolkit'
import type { NamedText } from '../../shared/projects.ts'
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

/** The top of the checkout around a folder. A home folder that is kept in git does not count. */
export function checkoutAround(folder: string): string | null {
  if (dirname(folder) === folder || isWithin(folder, homedir())) return null
  return existsSync(join(folder, '.git')) ? folder : checkoutAround(dirname(folder))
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
  const entries = env[pathName(env)]?.split(delimiter) ?? []
  const [inner, outer] = partition(entries, (entry) => !isAbsolute(entry) || isProjectFile(entry))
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
  return 'PATH' in env || !('Path' in env) ? 'PATH' : 'Path'
}
