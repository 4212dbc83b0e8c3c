import { PleachError } from '../../shared/errors.ts'
import { staleSecrets } from '../git/crypt.ts'
import { naming } from '../git/in-the-way.ts'
import type { Uncommitted } from '../git/status.ts'
import { gitAsUser, gitIn, type Checkout } from './checkout.ts'
import { resolveConflicts, type Choices } from './conflicts.ts'
import { isMerging, listUncommitted, stageAsOnDisk } from './uncommitted.ts'

const fromInput = ['--pathspec-from-file=-', '--pathspec-file-nul']
const failure = 'Git did not make the commit'

// Not --literal-pathspecs, which hooks would inherit through the environment.
const literal = ({ path }: Uncommitted): string => `:(literal)${path}`
const asInput = (files: readonly Uncommitted[]): { input: string } => ({ input: files.map(literal).join('\0') })

/** Commits `paths` as they are on disk. Whatever else the user has staged stays staged. */
export async function commitFiles(
  checkout: Checkout,
  paths: readonly string[],
  message: string,
  choices: Choices,
): Promise<string> {
  const uncommitted = await listUncommitted(checkout)
  const wanted = new Set(paths)
  const chosen = uncommitted.filter(({ path }) => wanted.has(path))
  const unchanged = [...wanted.difference(new Set(chosen.map(({ path }) => path)))]
  if (unchanged.length > 0) {
    throw new PleachError(
      'NothingToDoError',
      `Cannot commit ${naming(unchanged)}: git sees no change there. Choose the files again.`,
    )
  }
  await refuseStaleSecrets(checkout, paths)
  const merging = await isMerging(checkout)
  const saved = await resolveConflicts(checkout, choices, (path) => merging || wanted.has(path))
  if (merging) {
    // Git allows no partial commit during a merge, so this one also holds all that the merge staged.
    const others = chosen.filter(({ conflicted }) => !conflicted)
    await stageAsOnDisk(checkout, others)
    await gitAsUser(checkout, failure, ['commit', '--quiet', `--message=${message}`], { signal: checkout.signal })
  } else if (chosen.length > 0) await commitOnly(checkout, chosen, message)
  else throw new PleachError('InvalidInputError', 'Cannot commit: no file is chosen. Choose at least one.')
  return [`Committed ${await describeHead(checkout)}`, saved].filter(Boolean).join('\n')
}

export async function describeHead(checkout: Checkout): Promise<string> {
  return (await gitIn(checkout, ['log', '-1', '--no-show-signature', '--format=%h %s'])).stdout.trim()
}

export async function refuseStaleSecrets({ directory }: Checkout, paths: readonly string[]): Promise<void> {
  const stale = await staleSecrets(directory, paths)
  if (stale.length === 0) return
  throw new PleachError(
    'RefusedError',
    `Cannot commit ${naming(stale)}: git-crypt has been locked or unlocked elsewhere, so git would store a secret unencrypted, or encrypted twice. If it is locked, run "git-crypt unlock" in the project's checkout. Otherwise leave the file out.`,
  )
}

async function commitOnly(checkout: Checkout, chosen: readonly Uncommitted[], message: string): Promise<void> {
  // `commit --only` takes no path that the index has not heard of.
  const untracked = chosen.filter((file) => file.untracked)
  if (untracked.length > 0) await gitIn(checkout, ['add', '--intent-to-add', ...fromInput], asInput(untracked))
  try {
    const args = ['commit', '--quiet', '--only', `--message=${message}`, ...fromInput]
    await gitAsUser(checkout, failure, args, { ...asInput(chosen), signal: checkout.signal })
  } catch (error) {
    if (untracked.length > 0) await gitIn(checkout, ['reset', '--quiet', ...fromInput], asInput(untracked))
    throw error
  }
}
