import { PleachError } from '../../shared/errors.ts'
import type { Db } from '../db/database.ts'
import { locateInGit } from '../git/locate.ts'
import { branchOf, headOf } from '../git/refs.ts'
import { git, withoutGitLocation, type GitOptions, type GitResult } from '../git/run.ts'

/** A checkout of the user's own repository, where git runs with the user's environment. */
export interface Checkout {
  readonly workspaceId: string
  readonly projectId: string
  readonly directory: string
  readonly repository: string
  readonly branch: string | null
  readonly head: string | null
  /** The branch that Pleach started it from. */
  readonly startedFrom: string | undefined
  readonly env: Readonly<Record<string, string>>
  /** Aborts when the caller gives up. */
  readonly signal: AbortSignal | undefined
}

export async function openCheckout(
  db: Db,
  workspaceId: string,
  env: Readonly<Record<string, string>>,
  signal?: AbortSignal,
): Promise<Checkout> {
  const { projectId, directory, name, status } = db.workspaces.get(workspaceId)
  // Until its files are there, git takes every one of them for deleted.
  if (status !== 'ready') {
    throw new PleachError('BusyError', `Cannot ship from ${name}: it is ${status}, not ready. Pick a ready workspace.`)
  }
  const project = db.projects.get(projectId)
  const [own, projects] = await Promise.all([locateInGit(directory), locateInGit(project.directory)])
  if (!own || !projects) {
    throw new PleachError(
      'WorktreeNotGitError',
      `Cannot ship ${project.directory}: it is not a git repository. Run "git init" there first.`,
    )
  }
  // Its history starts with a commit of Pleach's, which must never reach the user's.
  if (own.repository !== projects.repository) {
    throw new PleachError(
      'RefusedError',
      `Cannot ship from ${directory}: it was made before the project had a commit. Merge its branch in the graph, then commit in ${project.directory}.`,
    )
  }
  const [branch, head] = await Promise.all([branchOf(directory), headOf(directory)])
  return {
    workspaceId,
    projectId,
    directory,
    repository: own.repository,
    branch,
    head,
    startedFrom: db.workspaces.originOf(workspaceId)?.base,
    env: withoutGitLocation(env),
    signal,
  }
}

export function gitIn(checkout: Checkout, args: readonly string[], options?: GitOptions): Promise<GitResult> {
  return git(checkout.directory, args, { env: checkout.env, ...options })
}

/** Runs git with the user's hooks. A failure holds all that git and the hooks printed, for the user to act on. */
export async function gitAsUser(
  checkout: Checkout,
  failure: string,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  const { exitCode, stdout, stderr } = await gitIn(checkout, args, { hooks: true, expect: [0, 1, 2, 128], ...options })
  if (exitCode !== 0) throw new PleachError('GitError', `${failure}:\n${`${stdout}${stderr}`.trim()}`)
  return stdout.trim()
}

/** Where git keeps a file of this checkout's, such as its index. */
export async function gitPath(checkout: Checkout, name: string): Promise<string> {
  return (await gitIn(checkout, ['rev-parse', '--path-format=absolute', '--git-path', name])).stdout.trim()
}

export async function setting(checkout: Checkout, name: string, type?: 'bool'): Promise<string | null> {
  const args = ['config', ...(type ? [`--type=${type}`] : []), '--get', name]
  return (await gitIn(checkout, args, { expect: [0, 1] })).stdout.trim() || null
}

export function requireBranch({ branch, directory }: Checkout): string {
  if (branch !== null) return branch
  throw new PleachError('RefusedError', `${directory} is not on a branch. Run "git switch -c NAME" there first.`)
}
