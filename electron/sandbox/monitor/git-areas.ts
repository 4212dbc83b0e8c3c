import { isWithin } from '../../system/paths.ts'
import type { Layout } from '../layout.ts'

/** How a sandboxed command may change a path in git's folder. The names are those of gitrepository-layout. */
export type Area =
  /** Not at all: it runs programs, belongs to another worktree, or is not recorded with a turn. */
  | 'closed'
  /** As git does, under a lock file. A turn records these, so Revert takes them back. */
  | 'state'
  /** Only at the end. */
  | 'log'
  /** Freely: messages, and work under way. */
  | 'scratch'
  /** By adding whole files, which then never change. */
  | 'store'
  /** Only in what says which branch follows which. */
  | 'config'
  /** Only files that it has made itself. */
  | 'other'

const ownRefs = /^(logs\/)?refs\/(bisect|rewritten|worktree)(\/|$)/
const sharedNames = /^(objects|refs|logs\/refs|packed-refs|reftable|config|shallow|lfs|rr-cache)([/._]|$)/

const areas: readonly (readonly [RegExp, Area])[] = [
  [
    /^(hooks|info|remotes|branches|worktrees|modules|objects\/info|commondir|gitdir|locked|config\.worktree|gc)([/.]|$)/,
    'closed',
  ],
  [/^refs\/(?!(heads|tags|remotes|stash|bisect|rewritten|worktree|prefetch)([/.]|$))/, 'closed'],
  [/^(rebase-merge|rebase-apply|sequencer|rr-cache|lfs\/(tmp|incomplete|cache))(\/|$)/, 'scratch'],
  [/\.lock$|^objects\/(.*\/)?\.?tmp[_-]|^objects\/pack\/[^/]*\.keep$/, 'other'],
  [/^(HEAD|index|packed-refs|shallow|reftable\/tables\.list)$|^refs\//, 'state'],
  [/^logs\//, 'log'],
  [/^[A-Z_]+$/, 'scratch'],
  [/^(objects|lfs\/objects)\/|^reftable\/.*\.ref$/, 'store'],
  [/^config$/, 'config'],
]

/** The path's name in git's folder, and its area. Null for a path elsewhere. */
export function placeInGit(
  { common, own }: NonNullable<Layout['git']>,
  path: string,
): { name: string; area: Area } | null {
  const folder = isWithin(own, path) ? own : isWithin(common, path) ? common : null
  if (folder === null) return null
  const name = path.slice(folder.length + 1)
  const isAnothers = folder !== own && (!sharedNames.test(name) || ownRefs.test(name))
  return {
    name,
    area: name === '' || isAnothers ? 'closed' : (areas.find(([pattern]) => pattern.test(name))?.[1] ?? 'other'),
  }
}

/** Whether two texts of git's config differ only in branches' upstreams, in the form that git writes them. */
export function differsOnlyInUpstreams(before: string, after: string): boolean {
  const isUpstream = (line: string): boolean => {
    const [, key, value] = /^\t(remote|merge|rebase) = ([\w./@+-]+)$/.exec(line) ?? []
    // A name that is no remote's is a path, where a repository with hooks could lie.
    return key !== undefined && (key !== 'remote' || value === '.' || before.includes(`[remote "${value}"]`))
  }
  const rest = (text: string): string[] => {
    let inBranch = false
    return text.split('\n').flatMap((line) => {
      const isHeader = /^\[branch "[^"\\]+"\]$/.test(line)
      inBranch = isHeader || (inBranch && !line.includes('['))
      return line === '' || isHeader || (inBranch && isUpstream(line)) ? [] : `${inBranch} ${line}`
    })
  }
  const [was, is] = [rest(before), rest(after)]
  // A deleted branch takes with it what other tools kept in its section.
  const kept = was.filter((line) => !line.startsWith('true ') || is.includes(line))
  return kept.join('\n') === is.join('\n')
}
