import { lstatSync, readdirSync, readFileSync, type Stats } from 'node:fs'
import type { Written } from '../../processes/writers.ts'
import { ancestorsOf, onDisk } from '../../snapshots/paths.ts'
import { isOutOfReach, failedWith, unless } from '../../system/error-codes.ts'
import type { Attempt } from './attempt.ts'
import type { LastCall } from './last-calls.ts'
import type { Streak } from './streak.ts'
import { processesTagged } from './tags.ts'
import { readLink } from './view.ts'

/** Something that a command should hear of. One that is not `certain` matters only if the command fails. */
export interface Remark {
  readonly text: string
  readonly certain: boolean
}

export interface Seen {
  /** Null if the monitor may have missed a write. */
  readonly written: Written | null
  /** The files of git's state that were replaced or removed, such as `HEAD` and `refs/heads/main`. */
  readonly git: readonly string[]
}

const mostRemarks = 12
const settleMs = 200
const mostUnsettled = 2000

const isGone = (error: unknown): boolean => isOutOfReach(error) || failedWith(error, 'ESRCH')
const stampOf = (stats: Stats | undefined): string => (stats ? `${stats.ino} ${stats.ctimeMs}` : '')

/** What the processes of one call have written in a workspace. */
export class Ledger {
  readonly remarks = new Map<string, Remark>()
  readonly git = new Set<string>()
  /** The monitor could not read a process, or a process asked a service to act for it. */
  doubt: 'missed' | 'delegated' | null = null
  lastWriteAt = Date.now()
  readonly #root: string
  readonly #owners: Set<(tag: number) => boolean>
  readonly #whole: Ledger | undefined
  readonly #openedAt = Date.now()
  readonly #paths = new Set<string>()
  readonly #trees = new Set<string>()
  readonly #shared = new Set<string>()
  /** Files that may still be open, and the thread that last opened each. */
  readonly #unsettled = new Map<string, number>()
  /** How each file stood once its writers had closed it. A change after that is somebody else's. */
  readonly #settled = new Map<string, string>()
  /** Their names are read only when they are needed, so that the program does not wait for that. */
  readonly #streaks: Streak[] = []
  readonly #timer = setInterval(() => this.#settle(), settleMs)

  /** `whole` is the ledger of the agent whose commands these are, to which their writes are its own. */
  constructor(root: string, isOwn: (tag: number) => boolean, whole?: Ledger) {
    this.#root = root
    this.#owners = new Set([isOwn])
    this.#whole = whole
    if (whole) whole.#owners.add(isOwn)
  }

  note(attempt: Attempt): void {
    this.#whole?.note(attempt)
    const { act, thread, path, stats, target } = attempt
    const isMove = act === 'rename' && [stats, target?.stats].some((each) => each?.isDirectory())
    // The source of a link counts too, since it can be written through its new name.
    this.#touch(path, stats, thread, isMove)
    if (target) this.#touch(target.path, target.stats, thread, isMove)
  }

  noteStreak(streak: Streak): void {
    this.#whole?.noteStreak(streak)
    this.#streaks.push(streak)
    this.lastWriteAt = Date.now()
  }

  /** One of each `topic` is kept: the first that is certain, or else the first. */
  remark(topic: string, text: string, certain: boolean): void {
    const kept = this.remarks.get(topic)
    if (kept ? certain && !kept.certain : this.remarks.size < mostRemarks) this.remarks.set(topic, { text, certain })
  }

  takeRemarks(): Remark[] {
    const remarks = [...this.remarks.values()]
    this.remarks.clear()
    return remarks
  }

  close(): Seen {
    clearInterval(this.#timer)
    this.#readStreaks()
    if (this.#whole && this.doubt && this.#whole.doubt !== 'missed') this.#whole.doubt = this.doubt
    for (const [path, stamp] of this.#settled) if (stamp !== stampOf(this.#stat(path))) this.#shared.add(path)
    const shared = [...this.#shared].filter((path) => !ancestorsOf(path).some((folder) => this.#trees.has(folder)))
    const written = { paths: [...this.#paths], trees: [...this.#trees], shared, delegated: this.doubt === 'delegated' }
    return { written: this.doubt === 'missed' ? null : written, git: [...this.git] }
  }

  /** For the next host. It goes on taking notes, and can be asked again. */
  soFar(): LastCall {
    return { root: this.#root, openedAt: this.#openedAt, written: this.close().written }
  }

  #touch(whole: string, stats: Stats | undefined, thread: number, isMove: boolean): void {
    if (!whole.startsWith(this.#root) || whole[this.#root.length] !== '/') return
    const path = whole.slice(this.#root.length + 1)
    if (stats?.isFile() && stats.nlink === 1) {
      this.#readStreaks()
      const settled = this.#settled.get(path)
      const isOthers =
        settled === undefined
          ? !this.#paths.has(path) && stats.ctimeMs > this.#openedAt + 1
          : settled !== stampOf(stats)
      if (isOthers) this.#shared.add(path)
    }
    this.#add(path, thread)
    if (isMove) this.#trees.add(path)
    this.lastWriteAt = Date.now()
  }

  #readStreaks(): void {
    for (const { folder, names, thread } of this.#streaks.splice(0)) {
      if (!folder.startsWith(`${this.#root}/`)) continue
      const start = `${folder.slice(this.#root.length + 1)}/`
      for (const name of names) this.#add(start + name, thread)
    }
  }

  #add(path: string, thread: number): void {
    this.#settled.delete(path)
    this.#paths.add(path)
    if (this.#unsettled.size < mostUnsettled || this.#unsettled.has(path)) this.#unsettled.set(path, thread)
  }

  #stat(path: string): Stats | undefined {
    return unless(isOutOfReach, () => lstatSync(onDisk(this.#root, path), { throwIfNoEntry: false }))
  }

  #settle(): void {
    if (Date.now() - this.lastWriteAt < settleMs / 2) return
    this.#readStreaks()
    if (this.#unsettled.size === 0) return
    // A thread that is running may not yet have made the call that it was allowed.
    const running = new Set([...new Set(this.#unsettled.values())].filter(isRunning))
    const open = new Set(
      processesTagged((tag) => this.#owners.values().some((isOwn) => isOwn(tag))).flatMap(openFilesOf),
    )
    for (const [path, thread] of this.#unsettled) {
      if (running.has(thread) || open.has(`${this.#root}/${path}`)) continue
      this.#unsettled.delete(path)
      const stats = this.#stat(path)
      if (stats?.isFile() && stats.nlink === 1) this.#settled.set(path, stampOf(stats))
    }
  }
}

function isRunning(thread: number): boolean {
  return /\) [RD] [^)]*$/.test(unless(isGone, () => readFileSync(`/proc/${thread}/stat`, 'latin1')) ?? '')
}

function openFilesOf(pid: number): string[] {
  const descriptors = unless(isGone, () => readdirSync(`/proc/${pid}/fd`)) ?? []
  return descriptors.flatMap((fd) => unless(isGone, () => readLink(`/proc/${pid}/fd/${fd}`)) ?? [])
}
