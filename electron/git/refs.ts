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

const verify = (revision: string): string[] => [
  'rev-parse',
  '-q',
  '--verify',
  '--end-of-options',
  `${revision}^{commit}`,
]

export async function resolveCommit(repository: string, revision: string): Promise<string | null> {
  return (await gitOn(repository, verify(revision), { expect: [0, 1] })).stdout.trim() || null
}

export async function isAncestor(repository: string, ancestor: string, commit: string): Promise<boolean> {
  return (await gitOn(repository, ['merge-base', '--is-ancestor', ancestor, commit], { expect: [0, 1] })).exitCode === 0
}

/** The refs among `patterns` that have `commit` in their history. */
export async function refsContaining(
  repository: string,
  commit: string,
  patterns: readonly string[],
): Promise<{ name: string; commit: string; isRemote: boolean }[]> {
  const format = '--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(end)'
  const { stdout } = await gitOn(repository, ['for-each-ref', format, `--contains=${commit}`, ...patterns])
  return [...stdout.matchAll(/^(\w+) refs\/(\w+)\/(.+)$/gm)].map(([, commit = '', kind, name = '']) => ({
    name,
    commit,
    isRemote: kind === 'remotes',
  }))
}

/** A checkout's commit; null while its branch has none. */
export async function headOf(checkout: string): Promise<string | null> {
  return (await git(checkout, verify('HEAD'), { expect: [0, 1] })).stdout.trim() || null
}

/** A checkout's branch; null when detached. */
export async function branchOf(checkout: string): Promise<string | null> {
  const { stdout } = await git(checkout, ['symbolic-ref', '-q', 'HEAD'], { expect: [0, 1] })
  return stdout.trim().replace(/^refs\/heads\//, '') || null
}

/** Branches, remote branches and tags, each kind with its latest first. */
export async function listRefs(repository: string): Promise<string[]> {
  const { stdout } = await gitOn(repository, [
    'for-each-ref',
    '--sort=-creatordate',
    '--format=%(if)%(symref)%(then)%(else)%(refname)%(end)',
  ])
  const refs = stdout.split('\n')
  return ['refs/heads/', 'refs/remotes/', 'refs/tags/'].flatMap((prefix) =>
    refs.filter((ref) => ref.startsWith(prefix)).map((ref) => ref.slice(prefix.length)),
  )
}

/** The repository's settings whose names match `pattern`, as pairs of name and value. */
export async function readConfig(repository: string, pattern: string): Promise<[string, string][]> {
  const { stdout } = await gitOn(repository, ['config', '-z', '--get-regexp', pattern], { expect: [0, 1] })
  return stdout
    .split('\0')
    .filter(Boolean)
    .map((entry) => {
      const [name = '', ...value] = entry.split('\n')
      return [name, value.length > 0 ? value.join('\n') : 'true']
    })
}
