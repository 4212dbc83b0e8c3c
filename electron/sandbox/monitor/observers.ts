import { constants } from 'node:os'
import { Ledger, type Seen } from './ledger.ts'
import { Listener, type Waiting } from './listener.ts'
import { observe, writesIn } from './observed.ts'
import { tagOf } from './tags.ts'
import { View } from './view.ts'

export interface ObserverEvents {
  /** An observed command ran a program that gains privileges, which no filtered process can. */
  lackedPrivileges(tag: number, program: string): void
  /** An agent waits to write between its turns, until it is observed again. */
  restingWrite(tag: number): void
}

/** The monitor's side of the commands that are observed and not confined, by tag. */
export class Observers {
  readonly ledgers = new Map<number, Ledger>()
  readonly #resting = new Map<number, { readonly root: string; readonly held: Waiting[] }>()
  readonly #events: ObserverEvents
  #view!: View
  #listener!: Listener

  constructor(events: ObserverEvents) {
    this.#events = events
  }

  listen(fd: number): void {
    this.#view = new View(process.pid)
    this.#listener = new Listener(fd, { serve: (waiting) => this.#serve(waiting), end: () => this.#view.close() })
  }

  open(tag: number, root: string, within: number): void {
    this.ledgers.get(tag)?.close()
    this.ledgers.set(tag, new Ledger(root, (each) => each === tag, this.ledgers.get(within)))
    this.#wake(tag)
  }

  close(tag: number): Seen | undefined {
    const seen = this.ledgers.get(tag)?.close()
    this.ledgers.delete(tag)
    this.#wake(tag)
    return seen
  }

  /** Closes its ledger, and holds back its writes in `root` until the next is opened. */
  rest(tag: number, root: string): Seen | undefined {
    const seen = this.close(tag)
    this.#resting.set(tag, { root, held: [] })
    return seen
  }

  /** Fails the writes that wait, since no snapshot could be taken for them. */
  refuse(tag: number): void {
    for (const waiting of this.#resting.get(tag)?.held.splice(0) ?? [])
      this.#listener.answer(waiting, { result: -constants.errno.EIO })
  }

  /** For when no host is left to take a snapshot. */
  wakeAll(): void {
    for (const tag of this.#resting.keys()) this.#wake(tag)
  }

  #wake(tag: number): void {
    const held = this.#resting.get(tag)?.held ?? []
    this.#resting.delete(tag)
    for (const waiting of held) this.#serve(waiting)
  }

  #serve(waiting: Waiting): void {
    const tag = tagOf(waiting.thread)
    const resting = this.#resting.get(tag)
    if (resting && writesIn(resting.root, waiting, this.#view)) {
      if (resting.held.push(waiting) === 1) this.#events.restingWrite(tag)
      return
    }
    const ledger = this.ledgers.get(tag)
    const privileged = ledger && observe(waiting, this.#view, ledger)
    this.#listener.answer(waiting, 'proceed')
    if (privileged) this.#events.lackedPrivileges(tag, privileged)
  }
}
