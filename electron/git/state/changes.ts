/**
 * Git's state in one checkout, as values under these keys. A key that is missing stands for nothing.
 *
 * - `HEAD`: its branch's ref and its commit, with a space between. Either may be empty.
 * - `refs/heads/…`, `refs/tags/…`: the object.
 * - `stash:OBJECT`: its message.
 * - `staged:PATH`: the index's entries, where they are not those of HEAD's commit. Each character of a path is a byte.
 * - `underWay`: the files and refs of a merge, rebase, revert or cherry-pick, as JSON.
 */
export interface GitState {
  readonly values: Readonly<Record<string, string>>
  /** The folder of each branch that another worktree has checked out. */
  readonly elsewhere: Readonly<Record<string, string>>
  /** Oldest first. */
  readonly stash: readonly string[]
  /** The settings of branches, such as their upstreams. */
  readonly config: readonly (readonly [string, string])[]
}

export interface Made {
  readonly id: string
  readonly subject: string
  /** Where the commit is no new work: the tip of a rebase, or one that was `brought` from a local branch. */
  readonly how?: 'rebased' | 'brought'
}

export interface GitChange {
  readonly key: string
  readonly before: string | null
  readonly after: string | null
  /** The commits that a turn put on this ref, oldest first. Others may come to rely on them. */
  readonly made?: readonly Made[]
  /** Names of the commits of others that a turn pulled, or rebased onto. */
  readonly pulled?: readonly string[]
  /** For a stash, how many lay below it. */
  readonly depth?: number
  /** For a branch that comes or goes, its settings. */
  readonly config?: GitState['config']
}

export function kindOf({ key }: Pick<GitChange, 'key'>): 'HEAD' | 'refs' | 'stash' | 'staged' | 'underWay' {
  return /^\w+/.exec(key)![0] as ReturnType<typeof kindOf>
}

/** A branch's or a tag's short name, a stash's object or a staged path. */
export function nameOf({ key }: Pick<GitChange, 'key'>): string {
  return key.replace(/^(refs\/\w+\/|\w+:)/, '')
}

export function readHead(value: string | null | undefined): { ref: string; commit: string } {
  const [ref = '', commit = ''] = value?.split(' ') ?? []
  return { ref, commit }
}

export function changesBetween(earlier: GitState, later: GitState): GitChange[] {
  return Object.keys({ ...earlier.values, ...later.values }).flatMap((key) => {
    const change = { key, before: earlier.values[key] ?? null, after: later.values[key] ?? null }
    if (change.before === change.after) return []
    const holder = change.before === null ? later : earlier
    if (kindOf(change) === 'stash') return { ...change, depth: holder.stash.indexOf(nameOf(change)) }
    if (!key.startsWith('refs/heads/') || (change.before && change.after)) return change
    const isOwn = (name: string): boolean => name.slice(0, name.lastIndexOf('.')) === `branch.${nameOf(change)}`
    return { ...change, config: holder.config.filter(([name]) => isOwn(name)) }
  })
}

/** The changes that take these back, in the order to make them. */
export function undoing(changes: readonly GitChange[]): GitChange[] {
  return changes.map((change) => ({ ...change, before: change.after, after: change.before })).toReversed()
}

/** Joins the changes that follow on from each other. A key keeps several only if others changed it between them. */
export function joined(changes: readonly GitChange[]): GitChange[] {
  const runs = new Map<string, GitChange[]>()
  for (const change of changes) {
    const run = runs.get(change.key) ?? []
    const last = run.at(-1)?.after === change.before ? run.pop() : undefined
    const made = [...(last?.made ?? []), ...(change.made ?? [])]
    const pulled = [...(last?.pulled ?? []), ...(change.pulled ?? [])]
    const lists = { ...(made.length > 0 && { made }), ...(pulled.length > 0 && { pulled }) }
    const whole = { ...last, ...change, before: (last ?? change).before, ...lists }
    runs.set(change.key, whole.before === whole.after ? run : [...run, whole])
  }
  return [...runs.values()].flat()
}
