import { existsSync } from 'node:fs'
import { copyFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import { naming } from '../../git/in-the-way.ts'
import { headOf } from '../../git/refs.ts'
import { withSpareIndex } from '../../git/spare-index.ts'
import { blobOf, type PathChange } from '../../snapshots/manifest.ts'
import type { Store } from '../../snapshots/store.ts'
import type { Lease } from '../../workspaces/workspace.ts'
import { gitAsUser, gitIn, gitPath, type Checkout } from '../checkout.ts'
import { describeHead, refuseStaleSecrets } from '../commit.ts'
import { gitModeOf } from './blend.ts'
import { planMergedCommits, showPlan, type PlannedCommit } from './plan.ts'
import { carryIndex, writeEntries, type Entry } from './staging.ts'

const pathsOf = ({ changes }: PlannedCommit): string[] => changes.map(({ path }) => path)

/** Makes the commits of the plan that was shown, in order, and writes no working file. */
export async function commitMerged(
  db: Db,
  { workspace }: Lease,
  checkout: Checkout,
  { plan, messages }: { plan: string; messages: readonly string[] },
): Promise<string> {
  const commits = await planMergedCommits(db, workspace, checkout)
  if (commits.length === 0 || showPlan(commits).plan !== plan)
    throw new PleachError(
      'RefusedError',
      'The merged work has changed since this was shown. Nothing was committed: look again.',
    )
  if (messages.length !== commits.length)
    throw new PleachError('InvalidInputError', `Cannot commit: give ${commits.length} messages, one for each commit.`)
  await refuseStaleSecrets(checkout, commits.flatMap(pathsOf))

  const store = await workspace.store()
  const made: string[] = []
  try {
    for (const [index, commit] of commits.entries()) {
      const rewritten = await commitOne(store, checkout, commit, messages[index] ?? commit.message)
      made.push(`Committed ${await describeHead(checkout)}`)
      // The later commits were worked out without what the hook did, and would undo it.
      const shared = commits
        .slice(index + 1)
        .flatMap(pathsOf)
        .filter((path) => rewritten.includes(path))
      if (shared.length > 0) throw new Error(`A hook changed ${naming([...new Set(shared)])} in that commit.`)
    }
    return made.join('\n')
  } catch (cause) {
    if (made.length === 0) throw cause
    const outcome = `Made ${made.length} of ${commits.length} commits. The rest is still uncommitted.`
    throw new PleachError('GitError', [outcome, ...made, messageOf(cause)].join('\n'), { cause })
  }
}

/** Answers with the paths that a hook made other than planned. */
async function commitOne(store: Store, checkout: Checkout, commit: PlannedCommit, message: string): Promise<string[]> {
  const index = await gitPath(checkout, 'index')
  const from = await treeAtHead(checkout)
  return withSpareIndex(dirname(index), async (spare) => {
    const aside = { ...checkout, env: { ...checkout.env, GIT_INDEX_FILE: spare } }
    // From a copy, so that git need not read every file again.
    if (existsSync(index)) await copyFile(index, spare)
    await gitIn(aside, ['read-tree', '--reset', '--no-recurse-submodules', from])
    const entries = []
    for (const change of commit.changes) entries.push(await storeInGit(store, checkout, change, from.length))
    await writeEntries(aside, entries)
    const planned = (await gitIn(aside, ['write-tree'])).stdout.trim()

    // The real index goes first, so that a crash leaves the change staged, and never its reverse.
    const replaced = await carryIndex(checkout, from, planned)
    let reached = from
    try {
      const args = ['commit', '--quiet', `--message=${message}`]
      await gitAsUser(aside, `Git did not make the commit for ${commit.label}`, args, { signal: checkout.signal })
    } finally {
      reached = await treeAtHead(checkout)
      if (reached !== planned) {
        await writeEntries(checkout, replaced)
        await carryIndex(checkout, from, reached)
      }
      await gitIn(checkout, ['update-index', '-q', '--refresh'], { expect: [0, 1] })
    }
    return (await gitIn(checkout, ['diff-tree', '-r', '--name-only', '-z', planned, reached])).stdout.split('\0')
  })
}

async function treeAtHead(checkout: Checkout): Promise<string> {
  const head = await headOf(checkout.directory)
  return (await gitIn(checkout, head ? ['rev-parse', `${head}^{tree}`] : ['mktree'])).stdout.trim()
}

/** As `git add` would store it, after line ends and filters. */
async function storeInGit(
  store: Store,
  checkout: Checkout,
  { path, after }: PathChange,
  idLength: number,
): Promise<Entry> {
  const blob = blobOf(after)
  if (!blob) return { path, mode: '0', id: '0'.repeat(idLength) }
  const args = ['hash-object', '-w', '--stdin', after.kind === 'link' ? '--no-filters' : `--path=${path}`]
  const { stdout } = await gitIn(checkout, args, { input: await store.readBlob(blob) })
  return { path, mode: gitModeOf(after), id: stdout.trim() }
}
