import { existsSync } from 'node:fs'
import { git, gitOn } from './run.ts'

/** Who signs the commits that Pleach makes for its own use; the user may have no identity configured. */
export const pleachIdentity = {
  GIT_AUTHOR_NAME: 'Pleach',
  GIT_AUTHOR_EMAIL: 'pleach@localhost',
  GIT_COMMITTER_NAME: 'Pleach',
  GIT_COMMITTER_EMAIL: 'pleach@localhost',
}

/** For saving what is about to be destroyed: by default git leaves loose objects and refs unsynced. */
export const synced = ['-c', 'core.fsync=loose-object,reference']

const verify = ['rev-parse', '-q', '--verify', '--end-of-options']

export async function resolveCommit(repository: string, revision: string): Promise<string | null> {
  return (await gitOn(repository, [...verify, `${revision}^{commit}`], { expect: [0, 1] })).stdout.trim() || null
}

/** Null too if the repository is gone. */
export async function tipOf(repository: string, branch: string): Promise<string | null> {
  return existsSync(repository) ? resolveCommit(repository, `refs/heads/${branch}`) : null
}

export async function isAncestor(repository: string, ancestor: string, commit: string): Promise<boolean> {
  return (await gitOn(repository, ['merge-base', '--is-ancestor', ancestor, commit], { expect: [0, 1] })).exitCode === 0
}

/** A checkout's commit, or that of another of its heads; null while there is none. */
export async function headOf(checkout: string, head = 'HEAD'): Promise<string | null> {
  return (await git(checkout, [...verify, `${head}^{commit}`], { expect: [0, 1] })).stdout.trim() || null
}

/** A checkout's branch; null when detached. */
export async function branchOf(checkout: string): Promise<string | null> {
  const { stdout } = await git(checkout, ['symbolic-ref', '-q', 'HEAD'], { expect: [0, 1] })
  return stdout.trim().replace(/^refs\/heads\//, '') || null
}

/** A commit for Pleach's own use, on no branch. */
export async function commitTree(
  repository: string,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const flags = ['--no-gpg-sign', '-m', message, ...parents.flatMap((parent) => ['-p', parent])]
  return (await gitOn(repository, [...synced, 'commit-tree', ...flags, tree], { env: pleachIdentity })).stdout.trim()
}

/** The `fields` of each ref that `selection` picks, apart from symbolic ones. */
export async function readRefs(repository: string, fields: string[], selection: string[]): Promise<string[][]> {
  const format = `--format=%(if)%(symref)%(then)%(else)${fields.map((field) => `%(${field})`).join(' ')}%(end)`
  const lines = (await gitOn(repository, ['for-each-ref', format, ...selection])).stdout.split('\n')
  return lines.filter(Boolean).map((line) => line.split(' '))
}

/** Branches, remote branches and tags, each kind with its latest first. */
export async function listRefs(repository: string): Promise<string[]> {
  const order = ['--sort=-creatordate', '--sort=refname:rstrip=-2']
  return (
    await readRefs(repository, ['refname:lstrip=2'], [...order, 'refs/heads', 'refs/remotes', 'refs/tags'])
  ).flat()
}

/** The repository's settings whose names match `pattern`, as pairs of name and value. */
export async function readConfig(repository: string, pattern: string): Promise<[string, string][]> {
  const { stdout } = await gitOn(repository, ['config', '-z', '--get-regexp', pattern], { expect: [0, 1] })
  return [...stdout.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)].map(([, name = '', value = 'true']) => [name, value])
}
