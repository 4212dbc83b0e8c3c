import { constants, lstatSync, readdirSync, readlinkSync } from 'node:fs'
import { failedWith, isOutOfReach, unless } from '../system/error-codes.ts'

/** Adds to a turn what was appended to these files since it last wrote them. */
export type TakeAppended = (paths: readonly string[]) => Promise<void>

interface Log {
  readonly holders: Set<number>
  readonly take: TakeAppended
}

const isGone = (error: unknown): boolean => isOutOfReach(error) || failedWith(error, 'ESRCH')

/** A database is open for reading too, and what it gains may be the user's. */
function writeOnlyFilesOf(pid: number): string[] {
  return (unless(isGone, () => readdirSync(`/proc/${pid}/fd`)) ?? []).flatMap((fd) => {
    const link = `/proc/${pid}/fd/${fd}`
    return unless(isGone, () => (lstatSync(link).mode & constants.S_IRUSR ? [] : readlinkSync(link))) ?? []
  })
}

/** The files that processes keep open after their call, as in `server >log &`. No monitor hears of a write to those. */
export class Logs {
  readonly #root: string
  readonly #byPath = new Map<string, Log>()

  constructor(root: string) {
    this.#root = root
  }

  get isEmpty(): boolean {
    return this.#byPath.size === 0
  }

  /** A call has written `paths`, and these processes still run. */
  note(paths: readonly string[], pids: readonly number[], take: TakeAppended | undefined): void {
    for (const path of paths) this.#byPath.delete(path)
    if (!take || paths.length === 0 || pids.length === 0) return
    const written = new Map(paths.map((path) => [`${this.#root}/${path}`, path]))
    for (const pid of pids) {
      for (const path of writeOnlyFilesOf(pid).flatMap((file) => written.get(file) ?? [])) {
        const log = this.#byPath.get(path) ?? { holders: new Set(), take }
        log.holders.add(pid)
        this.#byPath.set(path, log)
      }
    }
  }

  /** Puts on record what they have gained. */
  async settle(): Promise<void> {
    await record([...this.#byPath])
  }

  /** The same, for the last time, for those that none of `running` holds. */
  async settleClosed(running: readonly number[]): Promise<void> {
    const closed = [...this.#byPath].filter(([, { holders }]) => !running.some((pid) => holders.has(pid)))
    await record(closed).finally(() => {
      for (const [path, log] of closed) if (this.#byPath.get(path) === log) this.#byPath.delete(path)
    })
  }
}

async function record(logs: readonly [string, Log][]): Promise<void> {
  for (const [take, own] of Map.groupBy(logs, ([, log]) => log.take)) await take(own.map(([path]) => path))
}
