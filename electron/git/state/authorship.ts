import { existsSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { resolve } from 'node:path'
import { attempt } from 'es-toolkit'
import { changesBetween, kindOf, nameOf, readHead, type GitChange, type GitState, type Made } from './changes.ts'
import { findObjects, readReflog } from './read.ts'

/** A git command that a turn ran. */
interface Command {
  name: string
  argv: readonly string[]
  worktree: string
  failed: boolean
}

/** With these, git notes each command in `file`. Nothing else tells a turn's git from the user's. */
export function tracingTo(file: string): Record<string, string> {
  return { GIT_TRACE2_EVENT: file, GIT_TRACE2_EVENT_BRIEF: '1', GIT_TRACE2_EVENT_NESTING: '1' }
}

async function commandsIn(trace: string, checkout: string): Promise<Command[]> {
  const commands = new Map<string, Command>()
  for await (const line of existsSync(trace) ? (await open(trace)).readLines() : []) {
    if (!/^\{"event":"(start|cmd_name|def_repo|exit)"/.test(line)) continue
    // A kill may have cut the last line short.
    const [, event] = attempt(() => JSON.parse(line) as Partial<Command> & { sid: string; code?: number })
    if (!event) continue
    const { name = '', argv = [], worktree = '' } = { ...commands.get(event.sid), ...event }
    commands.set(event.sid, { name, argv, worktree, failed: Boolean(event.code) })
  }
  return [...commands.values()].filter(({ worktree }) => worktree && resolve(worktree) === checkout)
}

const movers = ['am', 'cherry-pick', 'merge', 'pull', 'rebase', 'reset', 'revert']
const switchers = ['bisect', 'bisect--helper', 'branch', 'checkout', 'rebase', 'stash', 'switch', 'symbolic-ref']
const stagers = ['add', 'apply', 'mv', 'read-tree', 'restore', 'rm', 'stage', 'update-index']
const refWriters = [...movers, ...switchers, 'commit', 'fetch', 'tag', 'update-ref']
const longestReflog = 200

function count(commands: readonly Command[], names: readonly string[], word = /./): number {
  return commands.filter(({ name, argv }) => names.includes(name) && word.test(argv[argv.indexOf(name) + 1] ?? 'push'))
    .length
}

/** Whether a name that a command was given stands for what a remote has. */
async function isFetched(checkout: string, name: string): Promise<boolean> {
  if (/^(FETCH_HEAD$|(refs\/)?remotes\/)|@\{(u|push)/i.test(name)) return true
  return (await findObjects(checkout, [`refs/remotes/${name}`, `refs/remotes/${name}/HEAD`])).size > 0
}

/** What one entry of a reflog put on its ref, unless that only came from a remote. */
async function madeBy(checkout: string, { id, message, subject }: Made & { message: string }): Promise<Made[]> {
  const forward = /^merge (.+): Fast-forward|^branch: (?:Created from|Reset to) (.+)/.exec(message)
  const [, merged, start] = forward ?? []
  const source = merged ?? start
  if (source) return (await isFetched(checkout, source)) ? [] : [{ id, subject, how: 'brought' }]
  // A rebase with nothing to replay only moves forward.
  if (message.endsWith(` onto ${id}`)) return []
  if (/^(pull|rebase)\b[^:]*\(finish\)/.test(message)) return [{ id, subject, how: 'rebased' }]
  const makes = /^(am|cherry-pick|commit|merge|pull|rebase|revert)\b(?!.*(: Fast-forward|\((start|abort)\)))/i
  return makes.test(message) ? [{ id, subject }] : []
}

/** The commit of others that one entry of a reflog built on. */
async function pulledBy(checkout: string, { id, message }: { id: string; message: string }): Promise<string[]> {
  const onto = /\(finish\): .* onto (\w+)$/.exec(message)?.[1]
  if (onto) return [onto]
  if (/^commit \(merge\): Merge (remote-tracking branch |branch '.*' of )/.test(message)) return [`${id}^2`]
  const source = /^(?:merge (?=.+: )|reset: moving to |branch: (?:Created from|Reset to) )([^:]+)/.exec(message)?.[1]
  if (!(source ? await isFetched(checkout, source) : /^pull\b[^(]*: /.test(message))) return []
  return [message.includes(': Merge made') ? `${id}^2` : id]
}

/** The commits that the commands put on a ref, or null if its reflog shows a move that none of them can have made. */
async function madeOn(
  checkout: string,
  commands: readonly Command[],
  ref: string,
  earlier: GitState,
): Promise<Pick<GitChange, 'made' | 'pulled'> | null> {
  const reflog = await readReflog(checkout, ref, longestReflog)
  // A branch that was renamed or copied brings its old reflog along.
  const oldNames = reflog.flatMap(({ message }) => /^Branch: (?:renamed|copied) (\S+)/.exec(message)?.[1] ?? [])
  const from = [ref, ...oldNames].map((name) => earlier.values[name]?.split(' ').at(-1)).find(Boolean)
  const start = reflog.findIndex(({ id }) => id === from)
  const moves = reflog.slice(0, start < 0 ? undefined : start).toReversed()
  const verbs = moves.map(({ message }) =>
    message.startsWith('commit (merge)') ? '' : (/^[\w-]+/.exec(message)?.[0] ?? ''),
  )
  const isOthers = (verb: string): boolean =>
    verb === 'pleach' || (movers.includes(verb) && count(commands, [verb]) === 0)
  const commits = count(
    commands.filter(({ failed }) => !failed),
    ['commit'],
  )
  if (verbs.some(isOthers) || verbs.filter((verb) => verb === 'commit').length > commits) return null
  const made = (await Promise.all(moves.map((move) => madeBy(checkout, move)))).flat()
  return { made, pulled: (await Promise.all(moves.map((move) => pulledBy(checkout, move)))).flat() }
}

function isNamed(commands: readonly Command[], change: GitChange): boolean {
  const name = nameOf(change)
  const names = (word: string): boolean => word.endsWith(name) && /^(|-\w|.*[/:=])$/.test(word.slice(0, -name.length))
  return commands.some((command) => refWriters.includes(command.name) && command.argv.some(names))
}

function ownStashChanges(
  commands: readonly Command[],
  changes: readonly GitChange[],
  { elsewhere }: GitState,
): GitChange[] {
  const branchOf = ({ after }: GitChange): string => /^(?:WIP on|On) ([^:]+):/.exec(after ?? '')?.[1] ?? ''
  const added = changes.filter((change) => change.after !== null && !elsewhere[`refs/heads/${branchOf(change)}`])
  const dropped = changes.filter(({ after }) => after === null)
  const drops = count(commands, ['stash'], /^clear$/) > 0 ? Infinity : count(commands, ['stash'], /^(drop|pop|branch)$/)
  const pushes = count(commands, ['stash'], /^(push|save|store|-.*)$/)
  return [...(added.length <= pushes ? added : []), ...(dropped.length <= drops ? dropped : [])]
}

/** What the commands in `trace` did between two states. In doubt, a change is somebody else's. */
export async function tracedChanges(
  checkout: string,
  trace: string,
  earlier: GitState,
  later: GitState,
): Promise<GitChange[]> {
  const all = Map.groupBy(changesBetween(earlier, later), kindOf)
  const commands = all.size > 0 ? await commandsIn(trace, checkout) : []
  if (commands.length === 0) return []
  const [was, is] = [readHead(earlier.values.HEAD), readHead(later.values.HEAD)]
  const own = ownStashChanges(commands, all.get('stash') ?? [], later)

  for (const change of all.get('refs') ?? []) {
    const { key, before, after } = change
    const isHead = (key === was.ref || key === is.ref) && count(commands, refWriters) > 0
    const hasReflog = after !== null && key.startsWith('refs/heads/')
    // A rebase may move the branches that are stacked below its own.
    const isStacked = hasReflog && before !== null && count(commands, ['rebase']) > 0
    if (earlier.elsewhere[key] || later.elsewhere[key] || !(isHead || isStacked || isNamed(commands, change))) continue
    const made = hasReflog ? await madeOn(checkout, commands, key, earlier) : {}
    if (made) own.push({ ...change, ...made })
  }

  // HEAD, the index and the work under way stand or fall together.
  const isOthers = (ref: string): boolean =>
    earlier.values[ref] !== later.values[ref] && !own.some(({ key }) => key === ref)
  const writers =
    was.ref === is.ref ? [...movers, ...stagers, 'checkout', 'commit', 'stash', 'switch', 'update-ref'] : switchers
  if (count(commands, writers, /^(?!list$|show$)/) === 0 || isOthers(was.ref) || isOthers(is.ref)) return own
  const made = is.ref || !all.has('HEAD') ? {} : await madeOn(checkout, commands, 'HEAD', earlier)
  if (!made) return own
  const head = (all.get('HEAD') ?? []).map((change) => ({ ...change, ...made }))
  return [...own, ...head, ...(all.get('staged') ?? []), ...(all.get('underWay') ?? [])]
}

/** The changes to refs whose files a sandbox is known to have replaced, even with a git that left no trace. */
export function writtenChanges(files: readonly string[], earlier: GitState, later: GitState): GitChange[] {
  if (files.every((file) => file === 'index')) return []
  const written = new Set(files)
  const movesHead = written.has('HEAD') || written.has(readHead(later.values.HEAD).ref)
  return changesBetween(earlier, later).filter((change) => {
    const kind = kindOf(change)
    if (kind === 'refs') return written.has(change.key) || (change.after === null && written.has('packed-refs'))
    return kind === 'stash' ? written.has('refs/stash') : movesHead
  })
}
