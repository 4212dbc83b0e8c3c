import { compact } from 'es-toolkit'
import type { Db } from '../../db/database.ts'
import { findBaseBranch, refsOf } from '../../git/base-branch.ts'
import { tipOf } from '../../git/refs.ts'
import { reachableFrom } from '../../merge/bases.ts'
import { gitIn, type Checkout } from '../checkout.ts'
import { lineOf, mergesAmong, type Merge, type Source } from './merges.ts'

const subjectLength = 72

/** The messages of the git commits that a branch made for this merge, oldest first, or else what it was asked to do. */
export async function messageFor(db: Db, checkout: Checkout, merge: Merge, source: Source): Promise<string> {
  const known = reachableFrom(merge.ancestry, [merge.into])
  const base = await findBaseBranch(checkout.repository, checkout.startedFrom)
  // What it started with, what an earlier merge brought and what it pulled are not its own.
  const others = [
    ...known.values().map((id) => merge.ancestry.get(id)?.head),
    checkout.head,
    ...(base ? refsOf(base) : []),
  ]
  const revisions = [...(await tipsOf(db, checkout, merge, source, known)), ...compact(others).map((it) => `^${it}`)]
  const log = ['rev-list', '--ignore-missing', '--reverse', '--topo-order', '--first-parent', '--no-merges']
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%B']
  const { stdout } = await gitIn(checkout, [...log, ...format, '--stdin'], {
    input: [...new Set(revisions)].join('\n'),
  })
  if (stdout.trim()) return stdout.trim()

  const own = lineOf(merge.ancestry, source.versionId).filter(({ id }) => !known.has(id))
  const turn = own.map(({ id }) => db.commits.find(id)).findLast((commit) => commit?.kind === 'turn')
  return withSubject((turn?.prompt || turn?.title || source.label).trim())
}

/** Where the branch's git HEAD was at the merge, and those of the branches that were merged into it. */
async function tipsOf(db: Db, checkout: Checkout, merge: Merge, source: Source, known: Set<string>): Promise<string[]> {
  const own = lineOf(merge.ancestry, source.versionId).filter(({ id }) => !known.has(id))
  const tips = [(await unchangedTip(db, checkout, merge, source)) ?? own.find(({ head }) => head)?.head]
  for (const inner of mergesAmong(db, merge.ancestry, own))
    for (const each of inner.sources) tips.push(...(await tipsOf(db, checkout, inner, each, known)))
  return compact(tips)
}

/** The worktree's or its save's, which also has commits made by hand after the last turn. Null once the branch has gone on. */
async function unchangedTip(db: Db, { repository }: Checkout, merge: Merge, source: Source): Promise<string | null> {
  const branch = db.branches.find(source.branchId)
  if (!branch?.workspaceId || !merge.commit.parentIds.includes(branch.headId ?? '')) return null
  const workspace = db.workspaces.get(branch.workspaceId)
  if (workspace.status === 'removed') return db.saves.findRemoval(workspace.id)?.head ?? null
  return workspace.branch && tipOf(repository, workspace.branch)
}

/** Git takes all up to the first empty line for the subject. */
function withSubject(task: string): string {
  const [first = '', ...rest] = task.split('\n')
  if (first.length <= subjectLength) return `${first}\n\n${rest.join('\n').trim()}`.trim()
  return `${first.slice(0, subjectLength).replace(/\s+\S*$|.$/, '')}…\n\n${task}`
}
