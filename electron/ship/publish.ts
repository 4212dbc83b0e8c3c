import { PleachError } from '../../shared/errors.ts'
import { resolveCommit } from '../git/refs.ts'
import { withOuterPath } from '../git/project-folders.ts'
import { findProgram } from '../system/find-program.ts'
import { withWindowsDefaults } from '../system/windows.ts'
import type { Base } from './base.ts'
import { gitAsUser, gitIn, requireBranch, setting, type Checkout } from './checkout.ts'

/** Room for a pre-push hook that runs the tests. */
const pushMs = 30 * 60_000
const ghMs = 2 * 60_000

/** Once all of a branch has landed, what is left to publish is the branch that it landed on. */
export function branchToPush(checkout: Checkout, base: Base | null): string | null {
  return base?.hasLanded ? base.name : checkout.branch
}

/** The remote that `git push` would choose, or else the only one. */
export async function findRemote(checkout: Checkout, branch: string | null): Promise<string | null> {
  const remotes = (await gitIn(checkout, ['remote'])).stdout.split('\n').filter(Boolean)
  const names = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`]
  const preferred = await Promise.all(names.map((name) => setting(checkout, name)))
  const only = remotes.length === 1 ? remotes : []
  return [...preferred, 'origin', ...only].find((name) => name !== null && remotes.includes(name)) ?? null
}

export async function countUnpushed(checkout: Checkout, branch: string, remote: string): Promise<number> {
  if (checkout.head === null) return 0
  const pushed = await resolveCommit(checkout.repository, `refs/remotes/${remote}/${branch}`)
  const args = ['rev-list', '--count', `refs/heads/${branch}`, '--not', pushed ?? `--remotes=${remote}`, '--']
  return Number((await gitIn(checkout, args)).stdout)
}

/** Pushes the one branch, under its own name and never by force. Naming it keeps Pleach's own refs at home. */
export async function push(checkout: Checkout, base: Base | null): Promise<string> {
  const branch = branchToPush(checkout, base) ?? requireBranch(checkout)
  const remote = await findRemote(checkout, branch)
  if (remote === null) {
    throw new PleachError(
      'RefusedError',
      `Cannot push ${branch}: there is no remote to choose. Run "git remote add origin URL" first.`,
    )
  }
  const tracking = (await setting(checkout, `branch.${branch}.merge`)) === null ? ['--set-upstream'] : []
  const args = ['push', ...tracking, '--', remote, `refs/heads/${branch}:refs/heads/${branch}`]
  const limits = { timeoutMs: pushMs, signal: checkout.signal }
  await gitAsUser(checkout, `Git could not push ${branch} to ${remote}`, args, limits)
  return `Pushed ${branch} to ${remote}.`
}

/** Pushes the branch, and answers with its pull request's address. One that `existed` is left as it is. */
export async function openPullRequest(
  checkout: Checkout,
  base: Base,
  { title, body }: { readonly title: string; readonly body: string },
): Promise<{ url: string; existed: boolean }> {
  const gh = await findGh(checkout)
  if (gh === null) {
    throw new PleachError(
      'RefusedError',
      'Cannot open a pull request: gh is not installed. Get it from https://cli.github.com, then run "gh auth login".',
    )
  }
  await push(checkout, null)
  // Loaded on demand, which keeps it out of the host's start-up.
  const { execa } = await import('execa')
  // Without --head, gh finds where the branch was pushed, which may be a fork.
  const result = await execa(gh, ['pr', 'create', `--base=${base.name}`, `--title=${title}`, '--body-file=-'], {
    cwd: checkout.directory,
    env: { ...withWindowsDefaults(withOuterPath(checkout.env, checkout.directory)), GH_PROMPT_DISABLED: '1' },
    extendEnv: false,
    input: body,
    timeout: ghMs,
    cancelSignal: checkout.signal,
    reject: false,
  })
  const url = result.stdout.match(/^https?:\/\/\S+$/m)?.[0]
  if (!result.failed && url) return { url, existed: false }
  const earlier = /already exists:\s+(https?:\/\/\S+)/.exec(result.stderr)?.[1]
  if (earlier) return { url: earlier, existed: true }
  const cause = result.stderr.trim() || result.shortMessage || result.stdout
  throw new PleachError('GitError', `${checkout.branch} was pushed, but gh did not open a pull request:\n${cause}`)
}

export function findGh({ env, directory }: Checkout): Promise<string | null> {
  return findProgram('gh', withOuterPath(env, directory))
}
