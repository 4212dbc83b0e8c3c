import { realpath } from 'node:fs/promises'
import { PleachError } from '../../shared/errors.ts'
import { git } from './run.ts'

export interface GitLocation {
  /** The top of the checkout; null in a bare repository, or inside `.git`. */
  readonly root: string | null
  /** The folder that all worktrees share. */
  readonly repository: string
  /** Whether this is a worktree other than the primary checkout. */
  readonly linked: boolean
}

/** Where `directory` stands in git, with canonical paths; null outside any repository. */
export async function locateInGit(directory: string): Promise<GitLocation | null> {
  // Outside a checkout git prints the first two answers, and then fails on the third.
  const args = ['rev-parse', '--path-format=absolute', '--git-common-dir', '--git-dir', '--show-toplevel']
  const { stdout, stderr } = await git(directory, args, { expect: [0, 128] })
  const answers = stdout.split('\n').filter(Boolean)
  const [repository, own, root] = await Promise.all(answers.map((path) => realpath(path)))
  if (repository) return { root: root ?? null, repository, linked: own !== repository }
  if (stderr.includes('not a git repository (or any')) return null
  if (stderr.includes('dubious ownership')) {
    const cure = /git config --global --add safe\.directory .*/.exec(stderr)?.[0]
    throw new PleachError(
      'GitError',
      `Git refuses ${directory} because another user owns it ("dubious ownership"). If you trust its contents, run: ${cure}`,
    )
  }
  throw new PleachError(
    'GitError',
    `Git cannot read ${directory}: ${stderr.trim()}. If its repository has moved, run "git worktree repair" there.`,
  )
}
