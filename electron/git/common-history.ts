import { git } from './run.ts'

/** Those of `commits` that the repository has. */
export async function knownCommits(checkout: string, commits: Iterable<string>): Promise<Set<string>> {
  const { stdout } = await git(checkout, ['cat-file', '--batch-check'], { input: `${[...commits].join('\n')}\n` })
  return new Set(stdout.match(/^\w+(?= commit )/gm))
}

/** The latest commits that `commit` shares with a merge of `others`. */
export async function sharedCommits(checkout: string, commit: string, others: readonly string[]): Promise<string[]> {
  const { stdout } = await git(checkout, ['merge-base', '--all', commit, ...others], { expect: [0, 1] })
  return stdout.split('\n').filter(Boolean)
}
