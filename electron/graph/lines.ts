import { LRUCache } from 'lru-cache'
import type { BranchRecord } from '../db/branches.ts'
import type { CommitRecord, Marks } from '../db/commits.ts'
import type { Db } from '../db/database.ts'

/** `id` and its first parents, newest first, back to the start of their conversation, read as far as the caller goes. */
export function* conversationFrom(db: Db, id: string | null): Generator<CommitRecord> {
  for (let next = id ?? undefined; next;) {
    const commit = db.commits.get(next)
    yield commit
    next = commit.startsConversation ? undefined : commit.parentIds[0]
  }
}

/** A branch's conversation, newest first. A sub-agent has none before its first commit. */
export function conversationOf(db: Db, branch: BranchRecord): Generator<CommitRecord> {
  return conversationFrom(db, branch.kind === 'sub-agent' && branch.headId === branch.baseId ? null : branch.headId)
}

/** The part of a commit that never changes, and that marks are worked out from. */
export interface Link {
  readonly id: string
  readonly parentIds: readonly string[]
  readonly marks: Marks
  /** Set for a merge. */
  readonly brings?: 'files' | 'context' | 'both'
}

// Each change to a branch walks its line, which must not read every commit again.
const links = new LRUCache<string, Link>({ max: 100_000 })

export function linkOf(db: Db, id: string): Link {
  const known = links.get(id)
  if (known) return known
  const commit = db.commits.get(id)
  const brings = commit.kind === 'merge' ? (commit.only ?? 'both') : undefined
  const link: Link = { id, parentIds: commit.parentIds, marks: commit.marks, brings }
  links.set(id, link)
  return link
}

/** The line that ends at `id`, oldest first. */
export function linksTo(db: Db, id: string | null): Link[] {
  const line: Link[] = []
  for (let next = id ?? undefined; next; next = line.at(-1)?.parentIds[0]) line.push(linkOf(db, next))
  return line.reverse()
}

/** The commits, oldest first, that a head leaves and joins when it moves from one commit to another. */
export function pathBetween(db: Db, fromId: string | null, toId: string): Record<'left' | 'joined', CommitRecord[]> {
  const [from, to] = [linksTo(db, fromId), linksTo(db, toId)]
  let shared = 0
  while (shared < from.length && from[shared]?.id === to[shared]?.id) shared++
  const read = (line: Link[]): CommitRecord[] => line.slice(shared).map(({ id }) => db.commits.get(id))
  return { left: read(from), joined: read(to) }
}
