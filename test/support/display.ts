import { spawn } from 'node:child_process'
import { once } from 'node:events'

export interface Display {
  readonly env: Record<string, string>
  close(): void
}

/** On Linux, a virtual screen of the worker's own, so that tests need no display and never share a mouse. */
export async function startDisplay(): Promise<Display> {
  if (process.platform !== 'linux') return { env: {}, close() {} }
  const server = spawn(
    'Xvfb',
    ['-displayfd', '1', '-screen', '0', '1920x1200x24', '-nolisten', 'tcp', '-nolisten', 'unix', '-noreset'],
    {
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  )
  const ended = once(server, 'exit').then(() => Promise.reject(new Error('Xvfb ended before it offered a display.')))
  const [number] = await Promise.race([once(server.stdout, 'data'), ended])
  return { env: { DISPLAY: `:${String(number).trim()}` }, close: () => void server.kill() }
}
