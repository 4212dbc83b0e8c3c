import { readdirSync } from 'node:fs'
import { constants } from 'node:os'
import { LRUCache } from 'lru-cache'
import { parentOf } from '../../snapshots/paths.ts'
import { isInToolFolder } from '../../snapshots/scanner/rebuildable.ts'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { checked, close, getsid, pidfdGetfd, pidfdOpen } from '../../system/linux.ts'
import { isWithin } from '../../system/paths.ts'
import type { Layout } from '../layout.ts'
import { addressOf, attemptOf, type Attempt } from './attempt.ts'
import { Confinement, type Terms } from './confinement.ts'
import { Ledger, type Seen } from './ledger.ts'
import { Listener, type Answer, type Notice, type Waiting } from './listener.ts'
import { Streak } from './streak.ts'
import { systemCalls } from './system-calls.ts'
import { processesTagged, tagOf } from './tags.ts'
import { innerIdsOf, View } from './view.ts'

/** The monitor's side of one sandbox. */
export class Sandboxed {
  /** The real id of each command's first process, by its id in the sandbox. */
  readonly pids = new LRUCache<number, number>({ max: 200 })
  /** While a call is open, all that the sandbox writes is that call's. */
  ledger: Ledger | undefined
  readonly #root: string
  readonly #launcher: number
  readonly #view: View
  readonly #confinement: Confinement
  readonly #listener: Listener
  readonly #tags = new Set<number>()
  readonly #onLateWrite: (tag: number) => void
  /** Writes outside any call, which wait for a snapshot. */
  #held: Waiting[] = []
  #streak: Streak | null = null

  constructor(launcher: { pid: number; listener: number }, layout: Layout, onLateWrite: (tag: number) => void) {
    this.#root = layout.root
    this.#launcher = launcher.pid
    this.#onLateWrite = onLateWrite
    this.#view = new View(launcher.pid)
    this.#confinement = new Confinement(layout)
    const process = checked('pidfd_open', pidfdOpen(launcher.pid, 0))
    const listener = pidfdGetfd(process, launcher.listener, 0)
    close(process)
    this.#listener = new Listener(checked('pidfd_getfd', listener), {
      passes: (notice) => this.#streak?.takes(notice) ?? false,
      serve: (waiting, notice) => this.#serve(waiting, notice),
      pause: () => this.#endStreak(),
      end: () => this.#view.close(),
    })
  }

  open(tag: number, terms: Terms, whole?: Ledger): void {
    this.#tags.add(tag)
    this.#confinement.agree(terms)
    this.ledger?.close()
    this.ledger = new Ledger(this.#root, (each) => this.#tags.has(each), whole)
    for (const waiting of this.#held.splice(0)) this.#serve(waiting)
  }

  close(): Seen | undefined {
    const seen = this.ledger?.close()
    this.ledger = undefined
    return seen
  }

  /** All but the launcher. */
  processes(): { pid: number; tag: number }[] {
    // Its own list is short, and mostly shows that the machine's need not be read.
    const inside = unless(isOutOfReach, () => readdirSync(`/proc/${this.#launcher}/root/proc`)) ?? []
    if (!inside.some((name) => Number(name) > 1)) return []
    return processesTagged((tag) => this.#tags.has(tag)).map((pid) => ({ pid, tag: tagOf(pid) }))
  }

  /** Fails the writes that wait, since no snapshot could be taken for them. */
  refuseHeld(): void {
    for (const waiting of this.#held.splice(0)) this.#listener.answer(waiting, { result: -constants.errno.EIO })
  }

  #endStreak(): void {
    const streak = this.#streak
    if (!streak) return
    this.#streak = null
    this.#view.shortcuts.filled(streak.folder)
    this.ledger?.noteStreak(streak)
  }

  /** A call that was held has no `notice`. */
  #serve(waiting: Waiting, notice?: Notice): void {
    this.#endStreak()
    let answer: Answer | 'hold'
    try {
      answer = this.#judge(waiting, notice)
    } catch (error) {
      // What cannot be judged does not happen. A failure of the monitor's own call is that of the process's.
      answer = { result: (error as NodeJS.ErrnoException).errno ?? -constants.errno.EPERM }
    }
    if (answer !== 'hold') this.#listener.answer(waiting, answer)
    else if (this.#held.push(waiting) === 1) this.#onLateWrite(tagOf(waiting.thread))
  }

  #judge(waiting: Waiting, notice?: Notice): Answer | 'hold' {
    const { thread } = waiting
    const call = systemCalls.get(waiting.number)!
    const { act } = call
    if (act === 'exec' || act === 'chdir') {
      this.#view.shortcuts.workingFolders.clear()
      if (act === 'exec' && getsid(thread) === thread) this.pids.set(innerIdsOf(thread).process, thread)
      return 'proceed'
    }
    if (act === 'connect' || act === 'bind')
      return this.#confinement.judgeSocket(
        act,
        addressOf(waiting),
        (path) => this.#view.find(path, thread, true),
        this.ledger,
      )
    const attempt = attemptOf(waiting, call, this.#view)
    const answer = this.#confinement.judge(attempt, this.ledger)
    if (answer !== 'proceed') return answer
    if (!this.ledger) return this.#isBackedUp(attempt) ? 'hold' : answer
    this.ledger.note(attempt)
    const folder = parentOf(attempt.path)
    if (notice && attempt.isDirect && this.#view.shortcuts.isNew(folder) && this.#confinement.isFree(folder))
      this.#streak = Streak.after(notice, call, folder)
    return answer
  }

  #isBackedUp({ path, target }: Attempt): boolean {
    const root = this.#root
    return [path, target?.path ?? ''].some((each) => isWithin(root, each) && !isInToolFolder(each.slice(root.length)))
  }
}
