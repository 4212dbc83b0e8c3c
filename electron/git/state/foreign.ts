import { sharedCommits } from '../common-history.ts'
import { readHead, type GitChange } from './changes.ts'
import { findObjects } from './read.ts'

/**
 * The commits of others that turns brought into the files, by a switch or a pull, and that `head` still holds. Each pair
 * is a commit whose files were there, and the one that replaced it. `done` is what the turns did, in order.
 */
export async function foreignWork(
  checkout: string,
  done: readonly GitChange[],
  head: string,
): Promise<[string, string][]> {
  const moves = done.filter(({ key }) => key === 'HEAD')
  const [start, end, now] = [readHead(moves[0]?.before), readHead(moves.at(-1)?.after), readHead(head)]
  if (!start.commit || !now.commit || start.commit === now.commit) return []
  const pairs: [string, string][] = []
  const had = [start.commit]

  if (end.ref !== start.ref && end.ref === now.ref) {
    const first = done.find(({ key }) => key === end.ref)
    const origin = first?.made?.find(({ how }) => how === 'brought')?.id
    const found = first ? (first.before ?? origin) : end.commit
    const isOwn = done.some(({ made = [] }) => made.some(({ id, how }) => id === found && how !== 'brought'))
    if (found && found !== start.commit && !isOwn) {
      pairs.push([start.commit, found])
      had[0] = found
    }
  }
  const names = done.flatMap(({ pulled = [] }) => pulled)
  for (const { id } of (await findObjects(checkout, names)).values()) {
    if (!(await sharedCommits(checkout, id, [now.commit])).includes(id)) continue
    const [from] = await sharedCommits(checkout, id, had)
    if (from && from !== id) pairs.push([from, id])
    had.push(id)
  }
  return pairs
}
