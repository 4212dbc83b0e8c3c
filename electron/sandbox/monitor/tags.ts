import { readdirSync } from 'node:fs'
import { checked, prlimit } from '../../system/linux.ts'

// A tag says which call a process belongs to. It is kept in RLIMIT_LOCKS, which Linux has not enforced since 2.4,
// because a limit is inherited through `setsid` and `env -i` alike, and takes one system call to read.

const lockLimit = 10
const base = 2 ** 40
const limits = new BigUint64Array(2)

/** Gives the tag to this process, and so to the next that it starts. */
export function passOnTag(tag: number): void {
  checked('prlimit', prlimit(0, lockLimit, null, limits))
  limits[0] = BigInt(base + tag)
  checked('prlimit', prlimit(0, lockLimit, limits, null))
}

/** Zero for a process that has none, or has ended. */
export function tagOf(pid: number): number {
  const tag = prlimit(pid, lockLimit, null, limits) < 0 ? 0 : Number(limits[0]) - base
  return tag > 0 && tag < base ? tag : 0
}

/** Tags begin at a random number in each host, so that two hosts do not take each other's processes for their own. */
export function firstTag(): number {
  return 1 + Math.floor((Math.random() * base) / 2)
}

export function processesTagged(isWanted: (tag: number) => boolean): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && isWanted(tagOf(pid)))
}
