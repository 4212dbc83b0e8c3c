import { createRequire } from 'node:module'
import { getSystemErrorName } from 'node:util'
import { once } from 'es-toolkit'
import type * as Koffi from 'koffi'

// The system calls of Linux that Node lacks. Structures are buffers, laid out as on x64 and arm64.

type Bytes = ArrayBufferView | null
const onArm = process.arch === 'arm64'

/** `O_CLOEXEC`, which Node's constants lack. */
export const closeOnExec = 0o2000000

/** Loaded at its first use, since most processes never need it. */
export const koffi = once((): typeof Koffi => createRequire(import.meta.url)('koffi') as typeof Koffi)

/** A system call by its number, which answers with the negative `errno` if it fails. */
function bind<Args extends unknown[]>(x64: number, arm64: number, ...types: string[]): (...args: Args) => number {
  const native = once(() =>
    koffi()
      .load(null)
      .func('syscall', 'long', ['long', ...types]),
  )
  const number = onArm ? arm64 : x64
  return (...args) => {
    const result = native()(number, ...args) as number
    return result === -1 ? -koffi().errno() : result
  }
}

const [int, data] = ['long', 'void *']
export const ioctl = bind<[fd: number, request: number, value: Bytes]>(16, 29, int, int, data)
export const ioctlWithFlags = bind<[fd: number, request: number, flags: number]>(16, 29, int, int, int)
export const pipe2 = bind<[ends: Int32Array, flags: number]>(293, 59, data, int)
export const close = bind<[fd: number]>(3, 57, int)
const closeRange = bind<[first: number, last: number, flags: number]>(436, 436, int, int, int)
export const prctl = bind<[option: number, value: number, 0, 0, 0]>(157, 167, int, int, int, int, int)
export const seccomp = bind<[operation: number, flags: number, program: Bytes]>(317, 277, int, int, data)
export const prlimit = bind<[pid: number, resource: number, set: Bytes, get: Bytes]>(302, 261, int, int, data, data)
export const getsid = bind<[pid: number]>(124, 156, int)
export const waitid = bind<[kind: number, id: number, info: Bytes, flags: number, usage: null]>(
  247,
  95,
  int,
  int,
  data,
  int,
  data,
)
export const pidfdOpen = bind<[pid: number, flags: 0]>(434, 434, int, int)
export const pidfdGetfd = bind<[pidfd: number, fd: number, flags: 0]>(438, 438, int, int, int)
export const openat2 = bind<[folder: number, path: Bytes, how: Bytes, size: number]>(437, 437, int, data, data, int)
export const readlinkat = bind<[folder: number, path: Bytes, into: Bytes, size: number]>(267, 78, int, data, data, int)
export const processVmReadv = bind<[pid: number, into: Bytes, 1, from: Bytes, count: number, 0]>(
  310,
  270,
  int,
  data,
  int,
  data,
  int,
  int,
)

const pinned: ArrayBuffer[] = []

/** Where a buffer lies, which is kept there for good. */
export function placeOf(bytes: ArrayBufferView<ArrayBuffer>): number {
  pinned.push(bytes.buffer)
  return Number(koffi().address(bytes.buffer)) + bytes.byteOffset
}

interface PlainCalls {
  readonly ioctl: (fd: number, request: number, place: number) => number
  readonly ppoll: (fds: Int32Array, count: number, timeout: number, mask: 0) => number
  readonly processVmReadv: (pid: number, into: number, count: 1, from: number, pieces: 1, flags: 0) => number
}

/** For calls that are made for each file of thousands: buffers go by their `placeOf`, and a failure is only -1. */
export const plainCalls = once((): PlainCalls => {
  const library = koffi().load(null)
  return {
    ioctl: library.func('ioctl', 'int', [int, int, int]),
    ppoll: library.func('ppoll', 'int', [data, int, int, int]),
    processVmReadv: library.func('process_vm_readv', 'int', [int, int, int, int, int, int]),
  }
})

/** The result of a call that must not fail. */
export function checked(name: string, result: number): number {
  if (result >= 0) return result
  const code = getSystemErrorName(result)
  throw Object.assign(new Error(`${name} failed with ${code}`), { code, errno: result })
}

/**
 * Keeps what this process has inherited from those that it starts. The window's process leaves its sockets and files
 * open to its children, and Node marks only the first few.
 */
export function withholdDescriptors(): void {
  const [afterStreams, last, markOnly] = [3, 0xffff_ffff, 4]
  checked('close_range', closeRange(afterStreams, last, markOnly))
}
