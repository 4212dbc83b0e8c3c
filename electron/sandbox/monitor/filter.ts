import { constants } from 'node:os'
import { checked, koffi, prctl, seccomp } from '../../system/linux.ts'
import { numberOf, systemCalls, writingFlags } from './system-calls.ts'

// A program in classic BPF, as seccomp(2) describes it.

type Instruction = readonly [code: number, ifTrue: number, ifFalse: number, value: number]

const { EACCES, EINVAL, ENOSYS, EPERM } = constants.errno
const load = (offset: number): Instruction => [0x20, 0, 0, offset]
const loadArgument = (index: number): Instruction => load(16 + 8 * index)
const answer = (verdict: number): Instruction => [0x06, 0, 0, verdict]
const allow = answer(0x7fff_0000)
const notify = answer(0x7fc0_0000)
const fail = (errno: number): Instruction => answer(0x0005_0000 | errno)
const ifEqual = (value: number, ...then: Instruction[]): Instruction[] => [[0x15, 0, then.length, value], ...then]
const unlessEqual = (value: number, ...then: Instruction[]): Instruction[] => [[0x15, then.length, 0, value], ...then]
const ifAnyBit = (bits: number, ...then: Instruction[]): Instruction[] => [[0x45, 0, then.length, bits], ...then]
const on = (x64: number, arm64: number, ...then: Instruction[]): Instruction[] =>
  ifEqual(numberOf({ x64, arm64 })!, ...then)

const thisProcessor = process.arch === 'arm64' ? 0xc000_00b7 : 0xc000_003e
const x32Bit = 0x4000_0000
const withoutUserNamespace = [loadArgument(0), ...ifAnyBit(0x1000_0000, fail(EPERM)), allow]
const virtualSocket = 40

const confinement = [
  // With a namespace of its own, a process could mount a guarded folder under another name.
  ...on(272, 97, ...withoutUserNamespace), // unshare
  ...on(56, 220, ...withoutUserNamespace), // clone
  // Their flags lie in memory, where no filter sees them. Programs fall back to the older calls.
  ...on(435, 435, fail(ENOSYS)), // clone3
  ...on(437, 437, fail(ENOSYS)), // openat2
  // No namespace hides the user's keyring, nor a virtual machine's host.
  ...on(248, 217, fail(ENOSYS)), // add_key
  ...on(249, 218, fail(ENOSYS)), // request_key
  ...on(250, 219, fail(ENOSYS)), // keyctl
  ...on(41, 198, loadArgument(0), ...ifEqual(virtualSocket, fail(EACCES)), allow), // socket
]

function program(confined: boolean): Instruction[] {
  // A 32-bit program's calls have other numbers. Unconfined, its exit tells the monitor that it has missed them.
  const foreign = confined ? [fail(ENOSYS)] : [load(0), ...on(252, 248, notify), allow]
  return [
    load(4),
    ...unlessEqual(thisProcessor, ...foreign),
    load(0),
    ...ifAnyBit(x32Bit, fail(ENOSYS)),
    // A ring's operations pass no filter.
    ...on(425, 425, fail(ENOSYS)), // io_uring_setup
    ...(confined ? confinement : []),
    ...[...systemCalls].flatMap(([number, { act, flags }]) =>
      act === 'open' && flags !== undefined
        ? ifEqual(number, loadArgument(flags), ...ifAnyBit(writingFlags, notify), allow)
        : ifEqual(number, notify),
    ),
    allow,
  ]
}

/** Has this thread, and all that it starts, wait for the monitor at each write. Answers with the listening descriptor. */
export function installFilter({ confined }: { confined: boolean }): number {
  const instructions = program(confined)
  const code = new DataView(new ArrayBuffer(8 * instructions.length))
  for (const [index, [operation, ifTrue, ifFalse, value]] of instructions.entries()) {
    code.setUint32(8 * index, operation | (ifTrue << 16) | (ifFalse << 24), true)
    code.setUint32(8 * index + 4, value, true)
  }
  const header = BigUint64Array.of(BigInt(instructions.length), koffi().address(code.buffer))
  // The first flag keeps older kernels from slowing every filtered process with a guard against speculation.
  const [setFilter, newListener, waitKillable, noNewPrivileges] = [1, 4 | 8, 32, 38]
  const install = (): number => {
    // Before Linux 5.19, a signal may make a process repeat a call that the monitor has already made for it.
    const listener = seccomp(setFilter, newListener | waitKillable, header)
    return listener === -EINVAL ? seccomp(setFilter, newListener, header) : listener
  }
  const listener = install()
  if (listener !== -EACCES) return checked('seccomp', listener)
  // Only root may filter a process that can still gain privileges.
  checked('prctl', prctl(noNewPrivileges, 1, 0, 0, 0))
  return checked('seccomp', install())
}
