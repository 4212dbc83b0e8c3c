import { pathFromBytes } from '../../snapshots/paths.ts'
import { placeOf, plainCalls } from '../../system/linux.ts'
import { argumentAt, numberAt, threadAt, type Notice } from './listener.ts'
import type { SystemCall } from './system-calls.ts'

const [dot, slash] = [0x2e, 0x2f]
const workingFolder = -100
/** A longer path is left to be judged in full. */
const text = Buffer.alloc(256)
const into = BigUint64Array.of(BigInt(placeOf(text)), BigInt(text.length))
const from = Int32Array.of(0, 0, text.length, 0)
const [intoPlace, fromPlace] = [placeOf(into), placeOf(from)]
const { processVmReadv } = plainCalls()

/**
 * A thread that fills a folder which was only just made. Its first file was judged in full. One that differs from that
 * only in a plain name gets the same answer, for which bytes are compared and no text is made.
 */
export class Streak {
  readonly folder: string
  readonly thread: number
  readonly #number: number
  readonly #call: SystemCall
  /** The path up to its name, as the program spells it. */
  readonly #start: Uint8Array
  /** Each is followed by a slash. */
  readonly #names: number[] = []

  private constructor(first: Notice, call: SystemCall, folder: string, start: Uint8Array) {
    this.folder = folder
    this.thread = first[threadAt]!
    this.#number = first[numberAt]!
    this.#call = call
    this.#start = start
  }

  /** `first` was allowed to open a file in `folder`, through no link. Null if its path cannot be compared. */
  static after(first: Notice, call: SystemCall, folder: string): Streak | null {
    if (call.act !== 'open' || !readPath(first, call) || !text.includes(0)) return null
    const start = text.subarray(0, text.lastIndexOf(slash, text.indexOf(0)) + 1)
    return new Streak(first, call, folder, Uint8Array.from(start))
  }

  /** Whether the call carries it on, and so may proceed. */
  takes(notice: Notice): boolean {
    if (notice[threadAt] !== this.thread || notice[numberAt] !== this.#number || !readPath(notice, this.#call))
      return false
    const start = this.#start
    for (let at = 0; at < start.length; at++) if (text[at] !== start[at]) return false
    let end = start.length
    while (end < text.length && text[end] !== 0 && text[end] !== slash) end++
    // The names that are guarded in any folder begin with a dot.
    if (text[end] !== 0 || end === start.length || text[start.length] === dot) return false
    for (let at = start.length; at < end; at++) this.#names.push(text[at]!)
    this.#names.push(slash)
    return true
  }

  /** Of the files after the first. */
  get names(): string[] {
    return pathFromBytes(Buffer.from(this.#names)).split('/').slice(0, -1)
  }
}

/** Into `text`. False too for a path that starts at a descriptor, which may come to stand for another folder unheard. */
function readPath(notice: Notice, { path }: SystemCall): boolean {
  if (path[0] !== null && notice[argumentAt(path[0])] !== workingFolder) return false
  const at = argumentAt(path[1]!)
  from[0] = notice[at]!
  from[1] = notice[at + 1]!
  return processVmReadv(notice[threadAt]!, intoPlace, 1, fromPlace, 1, 0) === text.length
}
