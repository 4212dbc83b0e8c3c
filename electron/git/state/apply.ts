import { PleachError } from '../../../shared/errors.ts'
import { aloneIn } from '../../system/locks.ts'
import { synced } from '../refs.ts'
import { git } from '../run.ts'
import { kindOf, nameOf, readHead, undoing, type GitChange, type GitState } from './changes.ts'
import { subjectOf } from './describe.ts'
import { deleted, differencesBetween, listTree, writeIndex } from './index-entries.ts'
import type { GitPlan } from './plan.ts'
import { foldersOf, readGitState, readReflog } from './read.ts'
import { writeUnderWay } from './under-way.ts'

type Move = Pick<GitPlan, 'changes' | 'head'>

function changedMeanwhile(change: GitChange): PleachError {
  const message = `Git's ${subjectOf(change)} changed before Pleach could write there, so the files went back too. Nothing is lost; try again.`
  return new PleachError('WriteFailedError', message)
}

function headAfter({ changes, head }: Move): string {
  const change = changes.find(({ key }) => key === 'HEAD')
  return change ? readHead(change.after).commit : head
}

/** Makes all of a plan or none, and answers with what takes it back. After a crash it can be run again. */
export async function applyGit(checkout: string, move: Move, reason: string): Promise<() => Promise<void>> {
  if (move.changes.length === 0) return async () => {}
  const back = { changes: undoing(move.changes), head: headAfter(move) }
  await aloneIn(foldersOf(checkout).shared, async () => {
    const now = await readGitState(checkout)
    // HEAD's commit follows its branch, which may have moved already.
    const essence = (key: string, value: string | null): string | null =>
      (key === 'HEAD' && readHead(value).ref) || value
    const moved = move.changes
      .filter((change) => ['HEAD', 'refs'].includes(kindOf(change)))
      .find(
        ({ key, before, after }) =>
          ![before, after].some((it) => essence(key, it) === essence(key, now.values[key] ?? null)),
      )
    if (moved) throw changedMeanwhile(moved)
    try {
      await write(checkout, now, move, reason)
    } catch (error) {
      const [taken] = await Promise.allSettled([
        readGitState(checkout).then((left) => write(checkout, left, back, reason)),
      ])
      // A lock that stopped the first step stops its inverse too, and then nothing has changed.
      if (taken.status === 'rejected' && JSON.stringify(await readGitState(checkout)) !== JSON.stringify(now))
        throw new AggregateError(
          [error, taken.reason],
          `${String(error)}\nTaking git's state back failed too: ${String(taken.reason)}`,
        )
      throw error
    }
  })
  return async () => {
    await applyGit(checkout, back, reason)
  }
}

async function write(checkout: string, now: GitState, move: Move, reason: string): Promise<void> {
  const { HEAD = [], refs = [], stash = [], staged = [], underWay = [] } = Object.groupBy(move.changes, kindOf)
  await writeIndex(checkout, await indexMoves(checkout, move, staged))
  await writeRefs(
    checkout,
    refs.filter(({ key, after }) => (now.values[key] ?? null) !== after),
    reason,
  )
  for (const { before, after } of HEAD) {
    const { ref, commit } = readHead(after)
    if (!ref) await git(checkout, [...synced, 'update-ref', '--no-deref', '-m', reason, 'HEAD', commit])
    else if (ref !== readHead(before).ref) await git(checkout, [...synced, 'symbolic-ref', '-m', reason, 'HEAD', ref])
  }
  if (stash.length > 0) await writeStash(checkout, now, stash)
  for (const change of underWay)
    if (!(await writeUnderWay(checkout, foldersOf(checkout).own, change.before, change.after)))
      throw changedMeanwhile(change)
}

/** The index follows HEAD, as in `git reset`, and then gets what was staged. */
async function indexMoves(
  checkout: string,
  move: Move,
  staged: readonly GitChange[],
): Promise<Map<string, [string, string]>> {
  const differences = await differencesBetween(checkout, move.head, headAfter(move))
  const moves = new Map(
    differences.entries().map(([path, [from, to]]): [string, [string, string]] => [path, [from, to]]),
  )
  const committed = staged.length > 0 ? await listTree(checkout, move.head) : new Map<string, string>()
  for (const change of staged) {
    const path = nameOf(change)
    const unstaged = committed.get(path) ?? deleted
    moves.set(path, [change.before ?? unstaged, change.after ?? moves.get(path)?.[1] ?? unstaged])
  }
  return moves
}

async function writeRefs(checkout: string, changes: readonly GitChange[], reason: string): Promise<void> {
  const command = ({ key, before, after }: GitChange): string =>
    after === null
      ? `delete ${key} ${before}\n`
      : before === null
        ? `create ${key} ${after}\n`
        : `update ${key} ${after} ${before}\n`
  // Deletions go first, since one transaction cannot replace a ref by one below its name.
  for (const lot of [changes.filter(({ after }) => !after), changes.filter(({ after }) => after)]) {
    const input = lot.map(command).join('')
    if (input) await git(checkout, [...synced, 'update-ref', '-m', reason, '--stdin'], { input })
  }
  for (const change of changes.filter(({ config }) => config?.length)) {
    // 128 is git's answer where there is no such section.
    await git(checkout, ['config', '--remove-section', `branch.${nameOf(change)}`], { expect: [0, 128] })
    for (const setting of (change.after && change.config) || []) await git(checkout, ['config', '--add', ...setting])
  }
}

/** Git can only add at the top. So those above a returning stash are added again, before their old entries go. */
async function writeStash(checkout: string, now: GitState, changes: readonly GitChange[]): Promise<void> {
  const wanted = [...new Set(now.stash)].filter((id) => !changes.some((change) => nameOf(change) === id))
  for (const change of changes
    .filter(({ after }) => after !== null)
    .toSorted((a, b) => (a.depth ?? 0) - (b.depth ?? 0)))
    wanted.splice(change.depth ?? wanted.length, 0, nameOf(change))
  let next = 0
  for (const id of now.stash) if (id === wanted[next]) next++
  for (const id of wanted.slice(next)) {
    const message = changes.find((change) => nameOf(change) === id)?.after ?? now.values[`stash:${id}`] ?? ''
    await git(checkout, [...synced, 'stash', 'store', '--quiet', '--message', message, id])
  }
  if (now.stash.length + wanted.length === 0) return
  const entries = (await readReflog(checkout, 'refs/stash')).map(({ id }) => id)
  const missing = [...wanted]
  const spare = entries.flatMap((id, index) => (id === missing.at(-1) && missing.pop() ? [] : index))
  for (const index of spare.toReversed()) await git(checkout, ['stash', 'drop', '--quiet', `stash@{${index}}`])
}
