import { type SendHandle, spawn } from 'node:child_process'
import { createBirpc } from 'birpc'
import { failedWith, unless } from '../../system/error-codes.ts'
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
}

export interface GitEnd {
  /** Null unless git ran and ended by itself. `failure` then has a system's error code, or a signal. */
  readonly exitCode: number | null
  readonly failure: string | null
  readonly output: Uint8Array
  readonly stderr: string
}

const stoppers = new Map<string | undefined, () => void>()

function run({ program = 'git', args, cwd, env, input, id }: GitCall): Promise<GitEnd> {
  // A session of its own can be ended whole, and leaves ssh no terminal to prompt on.
  const detached = process.platform !== 'win32' && id !== undefined
  const child = spawn(program, args, { cwd, env, detached, windowsHide: true })
  const [output, errors]: [Buffer[], Buffer[]] = [[], []]
  child.stdout.on('data', (chunk: Buffer) => output.push(chunk))
  child.stderr.on('data', (chunk: Buffer) => errors.push(chunk))
  // Git may exit before it has read its input; the exit code says why.
  child.stdin.on('error', () => {}).end(input)
  stoppers.set(id, () => {
    const { pid, exitCode, signalCode } = child
    // macOS says EPERM of a group whose processes have all just ended.
    const hasEnded = (error: unknown): boolean => failedWith(error, 'ESRCH', 'EPERM')
    if (pid && exitCode === null && !signalCode) unless(hasEnded, () => process.kill(detached ? -pid : pid))
    child.stdout.destroy()
    child.stderr.destroy()
  })
  return new Promise<GitEnd>((resolve) => {
    const end = (exitCode: number | null, failure: string | null): void =>
      resolve({ exitCode, failure, output: Buffer.concat(output), stderr: Buffer.concat(errors).toString() })
    child.on('error', ({ code, message }: NodeJS.ErrnoException) => end(null, code ?? message)).on('close', end)
  }).finally(() => stoppers.delete(id))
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
