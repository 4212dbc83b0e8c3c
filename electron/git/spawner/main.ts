import { type SendHandle, spawn } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { createBirpc } from 'birpc'
import { attempt } from 'es-toolkit'
import { failedWith, unless } from '../../system/error-codes.ts'
import { giveWay, type Priority } from '../../system/priority.ts'
import { obey } from './children.ts'
import { isAboutChild, type Order } from './protocol.ts'

export interface GitCall {
  /** By default the first on the PATH. */
  readonly program?: string
  readonly args: readonly string[]
  readonly cwd: string
  readonly env: Record<string, string | undefined>
  readonly input?: string | Uint8Array
  /** Given to a call that may be stopped. */
  readonly id?: string
  readonly priority?: Priority
}

export interface GitEnd {
  /** Null unless git ran and ended by itself. `failure` then has a system's error code, or a signal. */
  readonly exitCode: number | null
  readonly failure: string | null
  readonly output: Uint8Array
  readonly stderr: string
}

const politeMs = 1000
const stoppers = new Map<string | undefined, () => void>()

function run({ program = 'git', args, cwd, env, input, id, priority }: GitCall): Promise<GitEnd> {
  // A session of its own can be ended whole, and leaves ssh no terminal to prompt on.
  const detached = process.platform !== 'win32' && id !== undefined
  const child = spawn(program, args, { cwd, env, detached, windowsHide: true })
  // One that has ended already needs no priority.
  if (priority && child.pid) attempt(() => giveWay(priority, { pid: child.pid, leadsSession: detached }))
  const [output, errors]: [Buffer[], Buffer[]] = [[], []]
  child.stdout.on('data', (chunk: Buffer) => output.push(chunk))
  child.stderr.on('data', (chunk: Buffer) => errors.push(chunk))
  // Git may exit before it has read its input; the exit code says why.
  child.stdin.on('error', () => {}).end(input)
  let ending: Promise<void> | undefined
  stoppers.set(id, () => {
    const { pid, exitCode, signalCode } = child
    if (pid && exitCode === null && !signalCode) ending ??= end(detached ? -pid : pid)
    child.stdout.destroy()
    child.stderr.destroy()
  })
  return new Promise<GitEnd>((resolve) => {
    const answer = (exitCode: number | null, failure: string | null): void =>
      resolve({ exitCode, failure, output: Buffer.concat(output), stderr: Buffer.concat(errors).toString() })
    child.on('error', ({ code, message }: NodeJS.ErrnoException) => answer(null, code ?? message)).on('close', answer)
  }).finally(() => (stoppers.delete(id), ending))
}

/** Git's hooks and helpers outlive it by a moment, in which they could write what its caller goes on to clear away. */
async function end(target: number): Promise<void> {
  // macOS says EPERM of a group whose processes have all just ended.
  const hasEnded = (error: unknown): boolean => failedWith(error, 'ESRCH', 'EPERM')
  const send = (signal: NodeJS.Signals | 0): boolean => unless(hasEnded, () => process.kill(target, signal)) ?? false
  send('SIGTERM')
  for (const until = Date.now() + politeMs; send(0); await sleep(10))
    if (Date.now() > until) return void send('SIGKILL')
}

const calls = { run, stop: (id: string): void => stoppers.get(id)?.() }
export type SpawnerCalls = typeof calls

// A terminal's Ctrl-C reaches this process too, and the host still needs git in order to leave.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {})
process.on('disconnect', () => process.exit())
createBirpc<object, SpawnerCalls>(calls, {
  post: (message) => process.send?.(message, () => {}),
  on: (listener) =>
    void process.on('message', (message, handle) =>
      isAboutChild<Order>(message) ? obey(message, handle as SendHandle) : listener(message),
    ),
})
