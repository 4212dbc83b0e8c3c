import * as fs from 'node:fs'
import { constants } from 'node:os'
import { dirname } from 'node:path'
import { pathToBytes } from '../../snapshots/paths.ts'
import { closeOnExec } from '../../system/linux.ts'
import type { Layout } from '../layout.ts'
import type { Attempt } from './attempt.ts'
import { differsOnlyInUpstreams, placeInGit, type Area } from './git-areas.ts'
import type { Answer } from './listener.ts'

const { O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_TRUNC } = fs.constants
const { EEXIST, ENOENT, ENOTEMPTY, EXDEV } = constants.errno
const done = { result: 0 }

/** The answer, with the name of the state that it changed; or the name that was refused. */
export type Brokered = { readonly answer: Answer; readonly changed?: string } | { readonly refused: string }

interface Place {
  readonly path: string
  readonly name: string
  readonly area: Area
  readonly exists: boolean
}

/** Opens a file with the monitor's own rights, as the process asked. */
export function openFor({ path, flags, mode }: Attempt, more = 0): Answer {
  const file = fs.openSync(pathToBytes(path), flags | more | O_NOFOLLOW, mode & 0o777)
  return { file, closeOnExec: (flags & closeOnExec) !== 0 }
}

/**
 * Git's folder is mounted read-only, and the monitor makes the changes that are allowed there. So a process that
 * changes a path after it was judged gains nothing: its own call fails.
 */
export class GitBroker {
  readonly #git: NonNullable<Layout['git']>
  /** What the sandbox has made and not yet put in place, such as lock files. */
  readonly #made = new Set<string>()

  constructor(git: NonNullable<Layout['git']>) {
    this.#git = git
  }

  /** Null for an attempt that does not touch git's folder. `isShut` names the state that must not change now. */
  perform(attempt: Attempt, isShut: (name: string) => boolean): Brokered | null {
    const [source, target] = [attempt, attempt.target].map((found) => {
      const place = found && placeInGit(this.#git, found.path)
      if (!place) return null
      const area = isShut(place.name.replace(/\.lock$/, '')) ? 'closed' : place.area
      return { ...place, area, path: found.path, exists: found.stats !== undefined }
    })
    if (!source && !target) return null
    if (source && !target && attempt.act === 'rename' && source.area !== 'scratch') return { refused: source.name }
    if (!source || (attempt.target && !target)) return { answer: { result: -EXDEV } }
    if (attempt.act === 'mkdir' && source.exists) return { answer: { result: -EEXIST } }
    if (!source.exists && !['open', 'mkdir', 'make'].includes(attempt.act)) return { answer: { result: -ENOENT } }
    const { name, area } = target ?? source
    const isOpen = source.area !== 'closed' && area !== 'closed'
    const answer = isOpen && (target ? this.#move(attempt, source, target) : this.#change(attempt, source))
    // Git tries to remove each folder above a ref that it has deleted.
    if (!answer && attempt.act === 'remove' && attempt.stats?.isDirectory()) return { answer: { result: -ENOTEMPTY } }
    return answer
      ? {
          answer,
          ...(area === 'state' && attempt.act !== 'mkdir' && !attempt.stats?.isDirectory() && { changed: name }),
        }
      : { refused: name }
  }

  #change(attempt: Attempt, place: Place): Answer | false {
    const { path, area, exists } = place
    const { act, flags, mode, stats, thread } = attempt
    const isFree = area === 'scratch' || this.#made.has(path)
    const bytes = pathToBytes(path)
    if (act === 'open') {
      if (exists && flags & O_CREAT && flags & O_EXCL) return { result: -EEXIST }
      if (isFree || (area === 'log' && flags & O_APPEND && !(flags & O_TRUNC))) return openFor(attempt)
      if (exists || !(flags & O_CREAT)) return !exists && { result: -ENOENT }
      if (area !== 'other' && area !== 'log') return false
      const answer = openFor(attempt, O_EXCL)
      if (area === 'other') this.#made.add(path)
      return answer
    }
    if (act === 'mkdir' && !/^(HEAD|index|config|packed-refs|shallow)$/.test(place.name))
      fs.mkdirSync(bytes, mode & 0o777)
    // Git adjusts the modes of what it has written, and of a shared repository's folders.
    else if (act === 'chmod' && (isFree || (mode & 0o777) === (stats!.mode & 0o777))) fs.chmodSync(bytes, mode & 0o2777)
    else if (act === 'remove' && (this.#made.has(path) || (isGit(thread) && this.#mayRemove(place, stats!)))) {
      if (stats!.isDirectory()) fs.rmdirSync(bytes)
      else fs.unlinkSync(bytes)
      this.#made.delete(path)
    } else return false
    return done
  }

  #mayRemove({ path, name, area }: Place, stats: fs.Stats): boolean {
    if (area === 'scratch' || (area === 'log' && name.startsWith('logs/refs/'))) return true
    if (stats.isDirectory()) return name.includes('/')
    if (area === 'state') return /^(refs\/|shallow$)/.test(name) && this.#made.has(`${path}.lock`)
    const table = /^reftable\/(.+\.ref)$/.exec(name)?.[1]
    return table !== undefined && !fs.readFileSync(`${dirname(path)}/tables.list`, 'utf8').includes(table)
  }

  #move({ act, thread, flags, stats }: Attempt, source: Place, target: Place): Answer | false {
    const [from, to] = [pathToBytes(source.path), pathToBytes(target.path)]
    const isMade = this.#made.has(source.path)
    const movesLog = source.area === 'log' && source.name.startsWith('logs/refs/') && isGit(thread)
    if (flags !== 0 || !stats?.isFile() || !(isMade || movesLog || source.area === 'scratch')) return false
    if (target.exists && (act === 'link' || target.area === 'store')) return { result: -EEXIST }
    const isReplaceable = ['state', 'scratch', 'config'].includes(target.area) || target.name === 'logs/refs/stash'
    if (target.exists && !isReplaceable && !this.#made.has(target.path)) return false
    if (target.area === 'config') {
      const text = fs.readFileSync(from, 'latin1')
      if (act === 'link' || !differsOnlyInUpstreams(fs.readFileSync(to, 'latin1'), text)) return false
      // The process may still have the file open, so what was judged goes into a new one.
      fs.unlinkSync(from)
      fs.writeFileSync(from, text, { encoding: 'latin1', flag: 'wx', mode: stats.mode })
    }
    if (act === 'link') fs.linkSync(from, to)
    else fs.renameSync(from, to)
    if (act === 'rename') this.#made.delete(source.path)
    if (target.area === 'other') this.#made.add(target.path)
    return done
  }
}

/** It keeps `rm -rf .git` from taking even what git itself may remove. */
function isGit(thread: number): boolean {
  return /^git\b/.test(fs.readFileSync(`/proc/${thread}/comm`, 'latin1'))
}
