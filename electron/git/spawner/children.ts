import type { ChildProcess, SendHandle, StdioOptions } from 'node:child_process'
import { Server } from 'node:net'
import type { Readable } from 'node:stream'
import { spawn } from 'cross-spawn'
import { messageOf } from '../../../shared/errors.ts'
import { withJoinedOutput } from '../../system/joined-output.ts'
import type { About, Order, Program, Report, Stream } from './protocol.ts'

// The spawner's side of the children that it starts for the host. It passes their streams and messages on unread.

interface Child {
  readonly process: ChildProcess
  readonly outputs: Partial<Record<Stream, Readable | null>>
}

const children = new Map<number, Child>()

function start({ program, args, streams, ...options }: Program): Child {
  const startWith = (stdio: StdioOptions): ChildProcess =>
    spawn(program, args, { ...options, stdio, windowsHide: true })
  if (streams === 'output') {
    const { started, outputs } = withJoinedOutput(startWith, (child) => child)
    return { process: started, outputs: { stdout: outputs[0], stderr: outputs[1] } }
  }
  const child = startWith(streams === 'pipes' ? 'pipe' : ['ignore', 'ignore', 'pipe', 'ipc'])
  return { process: child, outputs: { stdout: child.stdout, stderr: child.stderr } }
}

/** A socket or a server that is only passing through must be left as it came, and none of it kept. */
function passOn(to: Pick<ChildProcess, 'send'>, message: object, handle?: SendHandle): void {
  // Node begins to read a socket as it arrives, and `pause` only holds back what was read.
  if (!(handle instanceof Server)) (handle as { _handle?: { readStop(): void } } | undefined)?._handle?.readStop()
  // Sending fails only when the other end has died, which each side learns by other means.
  to.send(message, handle, (error) => {
    if (handle instanceof Server) handle.close()
    else if (error && handle && 'destroy' in handle) handle.destroy()
  })
}

function follow(id: number, child: Child, report: (content: Report, handle?: SendHandle) => void): void {
  const { process: started, outputs } = child
  const ends = (['stdout', 'stderr'] as const).map(async (from) => {
    const output = outputs[from]
    output?.on('data', (bytes: Buffer) => {
      output.pause()
      report({ from, bytes })
    })
    if (output) await new Promise((resolve) => output.on('error', resolve).on('close', resolve))
    report({ from, bytes: null })
  })
  // A child that has exited takes no more input, which its exit tells.
  started.stdin?.on('error', () => {})
  started.on('message', (message, handle) => report({ message: JSON.stringify(message) }, handle))
  const exited = new Promise<Report>((resolve) => {
    started.on('exit', (status, signal) => resolve({ status, signal }))
    started.on('error', ({ message, code }: NodeJS.ErrnoException) => resolve({ failure: message, code }))
  })
  if (started.pid !== undefined) report({ pid: started.pid })
  children.set(id, child)
  void Promise.all([exited.then(report), ...ends]).then(() => children.delete(id))
}

export function obey(order: About<Order>, handle?: SendHandle): void {
  const id = order.child
  const report = (content: Report, sent?: SendHandle): void =>
    passOn(process as Pick<ChildProcess, 'send'>, { ...content, child: id }, sent)
  if ('start' in order) {
    try {
      return follow(id, start(order.start), report)
    } catch (error) {
      for (const from of ['stdout', 'stderr'] as const) report({ from, bytes: null })
      return report({ failure: messageOf(error), code: (error as NodeJS.ErrnoException).code })
    }
  }
  const { process: child, outputs } = children.get(id) ?? {}
  if ('message' in order && child?.connected) return passOn(child, JSON.parse(order.message) as object, handle)
  if (handle && 'destroy' in handle) handle.destroy()
  if ('input' in order && order.input) child?.stdin?.write(order.input)
  else if ('input' in order) child?.stdin?.end()
  else if ('more' in order) outputs?.[order.more]?.resume()
  else if ('drop' in order) outputs?.[order.drop]?.destroy()
  else if ('kill' in order) child?.kill(order.kill)
  else if ('disconnect' in order && child?.connected) child.disconnect()
}
