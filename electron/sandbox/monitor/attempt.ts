import { constants } from 'node:fs'
import { pathFromBytes } from '../../snapshots/paths.ts'
import { checked, koffi, processVmReadv } from '../../system/linux.ts'
import type { Waiting } from './listener.ts'
import type { Act, SystemCall } from './system-calls.ts'
import { readLink, type Found, type View } from './view.ts'

/** What a process is about to do to a file. */
export interface Attempt extends Found {
  readonly act: Act
  readonly thread: number
  /** The new name of a rename or a link. */
  readonly target: Found | undefined
  readonly flags: number
  readonly mode: number
}

/** Where a socket is to be connected or bound. */
export type Address = { readonly path: string } | { readonly port: number; readonly isLoopback: boolean } | null

const { O_CREAT, O_EXCL, O_NOFOLLOW, O_TRUNC, O_WRONLY } = constants
const workingFolder = -100
const followSource = 0x400
const memory = Buffer.alloc(4096)
const into = BigUint64Array.of(0n, 0n)
const from = BigUint64Array.of(0n, 0n)

/** It is shorter than `length` where the process's memory ends. */
function read(thread: number, address: bigint, length: number): Buffer {
  into[0] ||= koffi().address(memory)
  from[0] = address
  into[1] = from[1] = BigInt(length)
  return memory.subarray(0, checked('process_vm_readv', processVmReadv(thread, into, 1, from, 1, 0)))
}

function textOf(bytes: Buffer): string {
  const end = bytes.indexOf(0)
  return pathFromBytes(end < 0 ? bytes : bytes.subarray(0, end))
}

function absolute(thread: number, folder: number, path: string, known?: Map<number, string>): string {
  if (path.startsWith('/')) return path
  const isOwn = folder === workingFolder
  const start =
    (isOwn && known?.get(thread)) || readLink(isOwn ? `/proc/${thread}/cwd` : `/proc/${thread}/fd/${folder}`)
  if (isOwn) known?.set(thread, start)
  // A descriptor may stand for a pipe or a socket.
  const whole = start.startsWith('/') ? start : `/proc/${start}`
  return path === '' ? whole : `${whole}/${path.replace(/^\.\/(?=.)/, '')}`
}

function pathIn({ thread, args }: Waiting, [folder, text]: SystemCall['path'], { shortcuts }: View): string {
  const readText = (address: bigint): string => {
    // Most paths are short, and a read costs by the page.
    const start = read(thread, address, 256)
    return textOf(start.includes(0) ? start : read(thread, address, memory.length))
  }
  const start = folder === null ? workingFolder : Number(BigInt.asIntN(32, args[folder]!))
  return absolute(thread, start, text === null ? '' : readText(args[text]!), shortcuts.workingFolders)
}

export function attemptOf(waiting: Waiting, call: SystemCall, view: View): Attempt {
  const { thread, args } = waiting
  const { act } = call
  view.shortcuts.expire()
  const number = (index: number | undefined, otherwise = 0): number =>
    index === undefined ? otherwise : Number(BigInt.asUintN(31, args[index]!))
  // `openat2` has neither among its arguments.
  const unstated =
    call.mode === undefined
      ? (): number => read(thread, args[2]!, 8).readUInt32LE()
      : () => O_CREAT | O_WRONLY | O_TRUNC
  const flags = number(call.flags, act === 'open' && call.flags === undefined ? unstated() : 0)
  const isExclusive = (flags & O_CREAT) !== 0 && (flags & O_EXCL) !== 0
  const follow =
    act === 'open'
      ? !isExclusive && !(flags & O_NOFOLLOW)
      : act === 'link'
        ? (flags & followSource) !== 0
        : act === 'truncate' || act === 'chmod' || act === 'exec'
  const { path, stats, isDirect } = view.find(pathIn(waiting, call.path, view), thread, follow)
  const target = call.target && view.find(pathIn(waiting, call.target, view), thread, false)
  if (act === 'mkdir' && !stats) view.shortcuts.madeFolder(path)
  // These change where paths lead, and do so only after this look.
  else if (act === 'rename' || act === 'make' || act === 'link') view.shortcuts.forget()
  return { act, thread, path, stats, isDirect, target, flags, mode: number(call.mode) }
}

export function addressOf({ thread, args }: Waiting): Address {
  const bytes = read(thread, args[1]!, Math.min(Number(BigInt.asUintN(31, args[2]!)), 128))
  const [unix, ip4, ip6] = [1, 2, 10]
  const family = bytes.length < 3 ? 0 : bytes.readUInt16LE()
  if (family === unix)
    return bytes[2] === 0 ? null : { path: absolute(thread, workingFolder, textOf(bytes.subarray(2))) }
  if (family !== ip4 && family !== ip6) return null
  const host = family === ip4 ? bytes.toString('hex', 4, 8) : bytes.toString('hex', 8, 24)
  return { port: bytes.readUInt16BE(2), isLoopback: /^(0+1?|(0{20}ffff)?7f.{6})$/.test(host) }
}
