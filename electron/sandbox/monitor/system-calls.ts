import { constants } from 'node:fs'

/** What a system call does to a name. */
export type Act =
  | 'open'
  | 'truncate'
  | 'mkdir'
  | 'make'
  | 'remove'
  | 'rename'
  | 'link'
  | 'chmod'
  | 'exec'
  | 'chdir'
  | 'connect'
  | 'bind'

/** A call that the monitor hears of. The other numbers say which of its arguments holds what. */
export interface SystemCall {
  readonly act: Act
  readonly x64: number
  readonly arm64?: number
  /** The descriptor of the folder that a relative path starts in, and the path. With no path, the descriptor is meant. */
  readonly path: readonly [folder: number | null, text: number | null]
  readonly target?: readonly [folder: number | null, text: number]
  readonly flags?: number
  readonly mode?: number
}

/** An `open` with any of these flags counts as a write. */
export const writingFlags = constants.O_WRONLY | constants.O_RDWR | constants.O_CREAT | constants.O_TRUNC

const watched: Record<string, SystemCall> = {
  openat: { act: 'open', x64: 257, arm64: 56, path: [0, 1], flags: 2, mode: 3 },
  open: { act: 'open', x64: 2, path: [null, 0], flags: 1, mode: 2 },
  creat: { act: 'open', x64: 85, path: [null, 0], mode: 1 },
  // Its flags lie in memory, so every one counts as a write.
  openat2: { act: 'open', x64: 437, arm64: 437, path: [0, 1] },
  truncate: { act: 'truncate', x64: 76, arm64: 45, path: [null, 0] },
  mkdir: { act: 'mkdir', x64: 83, path: [null, 0], mode: 1 },
  mkdirat: { act: 'mkdir', x64: 258, arm64: 34, path: [0, 1], mode: 2 },
  mknod: { act: 'make', x64: 133, path: [null, 0] },
  mknodat: { act: 'make', x64: 259, arm64: 33, path: [0, 1] },
  symlink: { act: 'make', x64: 88, path: [null, 1] },
  symlinkat: { act: 'make', x64: 266, arm64: 36, path: [1, 2] },
  rmdir: { act: 'remove', x64: 84, path: [null, 0] },
  unlink: { act: 'remove', x64: 87, path: [null, 0] },
  unlinkat: { act: 'remove', x64: 263, arm64: 35, path: [0, 1] },
  rename: { act: 'rename', x64: 82, path: [null, 0], target: [null, 1] },
  renameat: { act: 'rename', x64: 264, arm64: 38, path: [0, 1], target: [2, 3] },
  renameat2: { act: 'rename', x64: 316, arm64: 276, path: [0, 1], target: [2, 3], flags: 4 },
  link: { act: 'link', x64: 86, path: [null, 0], target: [null, 1] },
  linkat: { act: 'link', x64: 265, arm64: 37, path: [0, 1], target: [2, 3], flags: 4 },
  chmod: { act: 'chmod', x64: 90, path: [null, 0], mode: 1 },
  fchmod: { act: 'chmod', x64: 91, arm64: 52, path: [0, null], mode: 1 },
  fchmodat: { act: 'chmod', x64: 268, arm64: 53, path: [0, 1], mode: 2 },
  fchmodat2: { act: 'chmod', x64: 452, arm64: 452, path: [0, 1], mode: 2 },
  execve: { act: 'exec', x64: 59, arm64: 221, path: [null, 0] },
  chdir: { act: 'chdir', x64: 80, arm64: 49, path: [null, 0] },
  fchdir: { act: 'chdir', x64: 81, arm64: 50, path: [0, null] },
  connect: { act: 'connect', x64: 42, arm64: 203, path: [null, 1] },
  bind: { act: 'bind', x64: 49, arm64: 200, path: [null, 1] },
}

/** A call's number on this processor. */
export function numberOf(call: Pick<SystemCall, 'x64' | 'arm64'>): number | undefined {
  return process.arch === 'arm64' ? call.arm64 : call.x64
}

export const systemCalls: ReadonlyMap<number, SystemCall> = new Map(
  Object.values(watched).flatMap((call) => {
    const number = numberOf(call)
    return number === undefined ? [] : [[number, call] as const]
  }),
)
