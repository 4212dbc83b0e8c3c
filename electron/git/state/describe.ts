import { kindOf, nameOf, readHead, type GitChange } from './changes.ts'

const mostListed = 20

function short(object: string | null): string {
  return object?.slice(0, 7) ?? ''
}

function placeOf(head: string | null): string {
  const { ref, commit } = readHead(head)
  return ref ? nameOf({ key: ref }) : short(commit)
}

function workIn(underWay: string | null): string {
  const names = Object.keys(JSON.parse(underWay ?? '{}') as object).join()
  const kinds = { rebase: 'rebase-', 'cherry-pick': 'CHERRY_PICK_HEAD', revert: 'REVERT_HEAD', merge: 'MERGE_HEAD' }
  return Object.entries(kinds).find(([, mark]) => names.includes(mark))?.[0] ?? 'cherry-pick'
}

/** What a change is about, for people. */
export function subjectOf(change: GitChange): string {
  const { key, before, after } = change
  const kind = kindOf(change)
  if (kind === 'refs') return `${key.startsWith('refs/tags/') ? 'tag' : 'branch'} ${nameOf(change)}`
  if (kind === 'stash') return `stash "${after ?? before}"`
  if (kind === 'staged') return `staged ${Buffer.from(nameOf(change), 'latin1').toString()}`
  return kind === 'HEAD' ? key : `${workIn(after ?? before)} under way`
}

function workOn({ after, made = [] }: GitChange): string {
  const commits = made.filter(({ how }) => !how)
  const last = commits.at(-1)
  const words = [
    ...(last ? [`"${last.subject}"${commits.length > 1 ? ` and ${commits.length - 1} more` : ''}`] : []),
    ...(made.some(({ how }) => how === 'rebased') ? ['a rebase'] : []),
  ]
  return words.length > 0 ? `, ${after?.endsWith(made.at(-1)!.id) ? 'with' : 'without'} ${words.join(', and ')}` : ''
}

function describe(change: GitChange): string[] {
  const { before, after } = change
  const kind = kindOf(change)
  const subject = subjectOf(change)
  if (kind === 'underWay') return [after === null ? `${workIn(before)} no longer under way` : subject]
  if (kind === 'stash') return [`${subject} ${after === null ? 'dropped' : 'added'}`]
  const work = workOn(change)
  // A commit moves HEAD with its branch, which says it all.
  if (kind === 'HEAD') return placeOf(before) === placeOf(after) ? [] : [`HEAD moved to ${placeOf(after)}${work}`]
  return [
    after === null ? `${subject} deleted` : `${subject} ${before ? 'moved to' : 'made at'} ${short(after)}${work}`,
  ]
}

/** A line for each change, and one for all of the index. */
export function describeGit(changes: readonly GitChange[]): string[] {
  const staged = new Set(changes.filter((change) => kindOf(change) === 'staged').map(nameOf)).size
  const lines = changes.filter((change) => kindOf(change) !== 'staged').flatMap(describe)
  const rest = lines.splice(mostListed)
  if (rest.length > 0) lines.push(`${rest.length} more changes`)
  return staged > 0 ? [...lines, `staging of ${staged} ${staged === 1 ? 'file' : 'files'} changed`] : lines
}
