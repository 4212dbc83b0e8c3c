import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { Readable, Writable } from 'node:stream'
import { setTimeout as delay } from 'node:timers/promises'
import * as acp from '@agentclientprotocol/sdk'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { withOuterPath } from '../../git/project-folders.ts'
import type { Variables } from '../../system/environment.ts'
import { findProgram } from '../../system/find-program.ts'
import { version } from '../../system/version.ts'
import { launch, type Exit, type Launch, type Launched } from '../../processes/launch.ts'
import { launchThrough, type Routing, type Streams } from '../../processes/route.ts'
import type { AcpAgent } from '../turn.ts'

const greetingMs = 60_000
/** How long an agent has to save its session and leave once its input is closed. */
const leavingMs = 2000
const authRequired = acp.RequestError.authRequired().code

export interface AgentLaunch extends Pick<Launch, 'cwd' | 'owner'> {
  readonly routing?: Routing
  /** The workspace, for a turn. */
  readonly root?: string
  readonly agent: AcpAgent
  readonly env: Variables
}

export interface Connected {
  readonly agent: acp.ClientContext
  readonly greeting: acp.InitializeResponse
}

/** An agent's process, for as long as somebody keeps it. */
export interface AgentConnection extends Connected {
  readonly pid: number
  /** Aborts once the agent can no longer be reached. */
  readonly closed: AbortSignal
  /** An abort cuts the connection. Every failure is an AgentError. */
  during<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result>
  /** Ends it and all that it started. */
  end(): Promise<void>
}

/** Starts an agent and runs `work`. The agent's process has ended by the time this settles. */
export async function withAgent<Result>(
  spec: AgentLaunch,
  client: acp.ClientApp,
  signal: AbortSignal,
  work: (connected: Connected) => Promise<Result>,
): Promise<Result> {
  const connection = await connectAgent(spec, client, signal)
  return connection.during(signal, () => work(connection)).finally(connection.end)
}

/** Starts an agent and greets it. The caller ends it, unless this fails. */
export async function connectAgent(
  spec: AgentLaunch,
  client: acp.ClientApp,
  signal: AbortSignal,
): Promise<AgentConnection> {
  const { name } = spec.agent
  const launched = await start(spec)
  const { stdin, stdout, pid, exited, lastErrors } = launched
  if (pid === undefined) throw new PleachError('AgentError', `${name} ${(await exited).how}.`)

  const connection = client.connect(
    acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>),
  )
  // Not the end of its output: a process that the agent left behind may hold the pipe open.
  void exited.then(() => delay(leavingMs, undefined, { ref: false })).then(() => connection.close())
  let wasCut = false
  let leaving: Promise<Exit | null> | undefined
  const askToLeave = async (): Promise<void> => {
    stdin.end()
    await (leaving = Promise.race([exited, delay(leavingMs, null, { ref: false })]))
  }
  const end = (): Promise<void> => launched.end(wasCut ? undefined : askToLeave).then(() => connection.close())

  const during: AgentConnection['during'] = async (limit, work) => {
    const cut = (): void => {
      wasCut = true
      connection.close(limit.reason)
    }
    limit.addEventListener('abort', cut)
    try {
      limit.throwIfAborted()
      return await work()
    } catch (error) {
      if (error instanceof PleachError) throw error
      if (connection.signal.aborted && !wasCut) await end()
      const exit = await leaving
      const message = exit
        ? `${name} ${exit.how} before it had finished. ${lastErrors()}`.trim()
        : describeFailure(name, error)
      throw new PleachError('AgentError', message, { cause: error })
    } finally {
      limit.removeEventListener('abort', cut)
    }
  }

  const greeting = await during(signal, () => greet(connection, name)).catch(async (error: unknown) => {
    await end()
    throw error
  })
  return { agent: connection.agent, greeting, pid, closed: connection.signal, during, end }
}

export function needsSignIn(error: unknown): boolean {
  return error instanceof acp.RequestError && error.code === authRequired
}

async function start(spec: AgentLaunch): Promise<Launched & Streams> {
  const whole = { ...spec, command: await commandOf(spec) }
  if (spec.routing) return launchThrough(whole, spec.routing, { takesInput: true })
  const { child, ...launched } = launch(whole, 'pipe')
  const { stdin, stdout } = child as ChildProcessWithoutNullStreams
  return { ...launched, stdin, stdout }
}

async function commandOf({ agent, env, cwd, root }: AgentLaunch): Promise<string[]> {
  const [program = '', ...args] = agent.command
  // A command in the sandbox can write a folder such as .venv/bin.
  const found = await findProgram(program, withOuterPath(env, cwd, root), cwd)
  if (found !== null) return [found, ...args]
  const { name, installCommand: install } = agent
  const wayOut = install ? `Install it with: ${install}` : 'Check its command under "agents" in the settings.'
  throw new PleachError('AgentError', `Cannot start ${name}: "${program}" was not found. ${wayOut}`)
}

async function greet(connection: acp.ClientConnection, name: string): Promise<acp.InitializeResponse> {
  const silence = `${name} did not answer in ${greetingMs / 1000} seconds. Check that its command starts it in Agent Client Protocol mode.`
  const timer = setTimeout(() => connection.close(new PleachError('AgentError', silence)), greetingMs)
  const greeting = await connection.agent
    .request(acp.methods.agent.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: 'pleach', title: 'Pleach', version },
      // No file or terminal capability: Pleach has no unsaved buffers to offer, and it snapshots the disk.
      clientCapabilities: {
        auth: { terminal: true },
        session: { notices: {} },
        elicitation: { form: {} },
        // The agents' convention for the output of their own terminals.
        _meta: { terminal_output: true },
      },
    })
    .finally(() => clearTimeout(timer))
  if (greeting.protocolVersion === acp.PROTOCOL_VERSION) return greeting
  throw new PleachError(
    'AgentError',
    `${name} speaks version ${greeting.protocolVersion} of the Agent Client Protocol, and Pleach speaks version ${acp.PROTOCOL_VERSION}. Update the older of the two.`,
  )
}

function describeFailure(name: string, error: unknown): string {
  if (needsSignIn(error)) {
    return `${name} is not signed in (${messageOf(error)}). Sign in under Settings, Agents, or with its own command line.`
  }
  // The standard messages, such as "Internal error", leave the cause to `data`.
  const data = error instanceof acp.RequestError && error.data ? ` ${JSON.stringify(error.data)}` : ''
  return `${name} failed: ${messageOf(error)}${data}`
}
