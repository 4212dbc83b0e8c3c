import type { Uncovered } from '../../../shared/files.ts'
import { git } from '../run.ts'
import { joined, kindOf, nameOf, readHead, type GitChange, type GitState } from './changes.ts'
import { subjectOf } from './describe.ts'
import { objectsIn } from './keep.ts'
import { findObjects } from './read.ts'

/** What an operation would do to git's state. Making one writes nothing. */
export interface GitPlan {
  readonly changes: readonly GitChange[]
  /** HEAD's commit now, against which the staged changes are stated. */
  readonly head: string
  /** What stays as it is, and why. */
  readonly stays: readonly Uncovered[]
}

const movedOn = 'It has changed since, so it stays.'

/** Why the commits that a change would drop must stay. `moving` are the refs that change along with it. */
async function whyNeeded(checkout: string, change: GitChange, moving: ReadonlySet<string>): Promise<string | null> {
  const [from, to] = [change.before, change.after].map((value) => value?.split(' ').at(-1))
  const { made = [] } = change
  if (!from || made.length === 0) return null
  const leaving = (await git(checkout, ['rev-list', from, ...(to ? [`^${to}`] : []), '--'])).stdout
  const holding = async (isBrought: boolean, ...places: string[]) => {
    const commits = made.filter(({ id, how }) => leaving.includes(id) && isBrought === (how === 'brought'))
    if (commits.length === 0) return ''
    const format = '--format=%(if)%(symref)%(then)%(else)%(refname) %(objectname)%(end)'
    return (await git(checkout, ['for-each-ref', format, ...commits.map(({ id }) => `--contains=${id}`), ...places]))
      .stdout
  }
  // Others held a commit before it was brought here, so only a push of this very branch counts.
  const listed =
    (await holding(true, `refs/remotes/*/${nameOf(change)}`)) +
    (await holding(false, 'refs/remotes', 'refs/heads', 'refs/tags'))
  const holders = Array.from(listed.matchAll(/^(\S+) (\w+)$/gm), ([, key = '', tip = '']) => ({ key, tip }))
    // A fork or a sub-agent that only started there has built nothing.
    .filter(
      ({ key, tip }) =>
        !moving.has(key) && !(key.startsWith('refs/heads/pleach/') && made.some(({ id }) => id === tip)),
    )
  const remote = holders.find(({ key }) => key.startsWith('refs/remotes/'))
  const cause = remote ? `has been pushed to ${nameOf(remote)}` : holders[0] && `is part of ${nameOf(holders[0])}`
  return cause ? `Its commit ${cause}, so it stays.` : null
}

/** The most of a branch's way back, turn by turn, that drops no commit which must stay. */
async function partOf(
  checkout: string,
  whole: GitChange,
  wanted: readonly GitChange[],
  moving: ReadonlySet<string>,
): Promise<GitChange | undefined> {
  const steps = wanted.filter(({ key }) => key === whole.key)
  let most: GitChange | undefined
  for (let length = 1; length < steps.length; length++) {
    const [part, ...others] = joined(steps.slice(0, length))
    if (!part?.after || part.before !== whole.before) continue
    if (others.length > 0 || (await whyNeeded(checkout, part, moving))) break
    most = part
  }
  return most
}

/** Whether a tag that would be deleted marks one of the commits that stay on `branch`, as a release's does. */
async function marks(checkout: string, tag: GitChange, branch: GitChange): Promise<boolean> {
  if (!tag.key.startsWith('refs/tags/') || tag.after !== null) return false
  const [commit] = (await findObjects(checkout, [`${tag.before}^{commit}`])).values()
  return branch.made?.some(({ id }) => id === commit?.id) ?? false
}

/** Of the `wanted` changes, in order, those that take nothing from anyone as git stands now. */
export async function planGit(checkout: string, now: GitState, wanted: readonly GitChange[]): Promise<GitPlan> {
  const due = new Map<string, GitChange>()
  const stays = new Map<string, Uncovered>()
  /** The branches that go only a part of their way. */
  const shortened = new Set<string>()
  const leave = (change: GitChange | undefined, reason: string): void => {
    if (!change) return
    due.delete(change.key)
    shortened.delete(change.key)
    stays.set(change.key, { path: `git: ${subjectOf(change)}`, reason })
  }
  const valueOf = (key: string): string | null => (due.has(key) ? due.get(key)!.after : (now.values[key] ?? null))
  const changes = joined(wanted)
  const present = await findObjects(
    checkout,
    objectsIn(
      changes.filter((it) => kindOf(it) !== 'underWay'),
      'after',
    ),
  )
  for (const change of changes) {
    const { key, before, after } = change
    if (valueOf(key) === after) continue
    if (valueOf(key) !== before && !due.has(key)) leave(change, movedOn)
    else if (due.has(key))
      stays.set(key, {
        path: `git: ${subjectOf(change)}`,
        reason: 'Others moved it too, and what came before that stays.',
      })
    else if (now.elsewhere[key]) leave(change, `It is checked out in ${now.elsewhere[key]}, so it stays.`)
    else if (kindOf(change) !== 'underWay' && objectsIn([change], 'after').some((id) => !present.has(id)))
      leave(change, 'Git no longer has what it held.')
    else due.set(key, change)
  }

  const head = readHead(now.values.HEAD)
  // What stays may hold the commits of another, or be what HEAD goes to, so this goes on until nothing more stays.
  for (let size = -1; size !== due.size - shortened.size;) {
    size = due.size - shortened.size
    for (const change of due.values()) {
      if (shortened.has(change.key)) continue
      const moving = new Set(due.keys()).difference(shortened)
      const reason = await whyNeeded(checkout, change, moving)
      if (!reason) continue
      const part = kindOf(change) === 'refs' ? await partOf(checkout, change, wanted, moving) : undefined
      leave(change, part ? `${reason} Only later commits go.` : reason)
      const staying = { ...change, made: change.made?.filter(({ id }) => !part?.made?.some((it) => it.id === id)) }
      for (const tag of due.values()) if (await marks(checkout, tag, staying)) leave(tag, reason)
      if (!part) continue
      due.set(change.key, part)
      shortened.add(change.key)
      const moved = due.get('HEAD')
      if (moved && readHead(moved.after).ref === change.key)
        due.set('HEAD', { ...moved, after: `${change.key} ${part.after}` })
    }
    const { ref, commit } = readHead(valueOf('HEAD'))
    if (valueOf('underWay') !== null && !due.has('underWay') && !changes.some(({ key }) => key === 'underWay'))
      leave(due.get('HEAD'), 'Git is in the middle of a merge, a rebase or a cherry-pick, so it stays.')
    else if (stays.has('underWay')) leave(due.get('HEAD'), 'The work under way has gone on since, so it stays.')
    else if (now.elsewhere[ref])
      leave(due.get('HEAD'), `Its branch is checked out in ${now.elsewhere[ref]}, so it stays.`)
    else if (ref && (valueOf(ref) ?? '') !== commit)
      leave(due.get('HEAD'), 'The branch that it would go to has moved, so it stays.')
    // The branch that is checked out belongs with the files, and moves only where HEAD was meant to.
    if (!due.has('HEAD')) leave(due.get(head.ref), stays.get('HEAD')?.reason ?? 'It is checked out now, so it stays.')
  }

  if (stays.has('HEAD')) leave(due.get('underWay'), stays.get('HEAD')!.reason)
  // A conflict's entries belong to the work under way.
  if (stays.has('underWay')) for (const change of due.values()) if (kindOf(change) === 'staged') due.delete(change.key)
  // Where a commit only moved HEAD with its branch, the branch says it all.
  const moves = changes
    .filter(({ key }) => key === 'HEAD')
    .map(({ before, after }) => [readHead(before).ref, readHead(after).ref])
  if (moves.every(([from, to]) => from && from === to)) stays.delete('HEAD')
  return { changes: [...due.values()], head: head.commit, stays: [...stays.values()] }
}
