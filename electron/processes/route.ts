import { createConnection } from 'node:net'
import { PassThrough, Writable, type Readable } from 'node:stream'
import { Frame, onFrames, sendFrame } from './frames.ts'
import { owned, tailOf, type Exit, type Launch, type Launched } from './launch.ts'

/** The way to a launcher: the one inside a sandbox, or the one whose commands are only observed. */
export interface Route {
  readonly socket: string
  /** Marks the processes as those of one call. */
  readonly tag: number
  /** A sandbox's variables, in place of the caller's. */
  readonly env?: Readonly<Record<string, string>>
}

export interface Routing {
  readonly route: Route
  /** A sandbox numbers its processes for itself. */
  readonly realPid: (inner: number) => Promise<number | undefined>
}

export interface LaunchRequest extends Omit<Launch, 'owner'> {
  readonly tag: number
  /** With input, the two outputs are kept apart. Without, they come as one. */
  readonly takesInput: boolean
}

export interface Streams {
  readonly stdin: Writable
  readonly stdout: Readable
  lastErrors(): string
}

/** Has a launcher start the process, and owns it as if it were a child. */
export async function launchThrough(
  spec: Launch,
  { route, realPid }: Routing,
  { takesInput }: { takesInput: boolean },
): Promise<Launched & Streams & { readonly stderr: Readable }> {
  const { command, cwd } = spec
  const socket = createConnection(route.socket)
  const [stdout, stderr] = [new PassThrough(), new PassThrough()]
  const [started, exited] = [Promise.withResolvers<number | null>(), Promise.withResolvers<Exit>()]
  sendFrame(socket, Frame.launch, {
    command,
    cwd,
    env: route.env ?? spec.env,
    tag: route.tag,
    takesInput,
  } satisfies LaunchRequest)
  onFrames(socket, (kind, bytes) => {
    if (kind === Frame.output) stdout.write(bytes)
    else if (kind === Frame.errors) stderr.write(bytes)
    else if (kind === Frame.started) started.resolve(JSON.parse(bytes.toString()))
    else if (kind === Frame.exited) exited.resolve(JSON.parse(bytes.toString()))
    else started.reject(new Error(JSON.parse(bytes.toString())))
  })
  socket.on('close', () => {
    started.resolve(null)
    exited.resolve({ status: null, how: 'was ended, since the process that ran it is gone' })
    for (const stream of [stdout, stderr]) stream.end()
  })
  stdout.on('close', () => void exited.promise.then(() => socket.destroy()))
  const stdin = new Writable({
    write(bytes: Buffer, _, next) {
      sendFrame(socket, Frame.input, bytes)
      next()
    },
    final(next) {
      sendFrame(socket, Frame.inputEnd, null)
      next()
    },
  })
  const inner = await started.promise
  const pid = inner === null ? undefined : await realPid(inner)
  return { ...owned(spec, pid, exited.promise), stdin, stdout, stderr, lastErrors: tailOf(stderr) }
}
