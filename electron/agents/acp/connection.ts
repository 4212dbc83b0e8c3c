import { Readable, Writable } from 'node:stream'
import { setTimeout as delay } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import * as acp from '@agentclientprotocol/sdk'
import { execa } from 'execa'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { findProgram } from '../../system/find-program.ts'
import { version } from '../../system/version.ts'
import { endChild, endMembers, hasExited, treeOf } from '../process-groups.ts'
import type { ProcessTree } from '../process-tree.ts'
import { agentName, installCommand } from './presets.ts'

const greetingMs = 60_000
/** How long an agent has to save its session and leave once its input is closed. */
const leavingMs = 2000
const keptErrorOutput = 2000
const authRequired = acp.RequestError.authRequired().code

export interface Launch {
  readonly agentId: string
  readonly command: readonly string[]
  readonly cwd: string
  readonly env: Readonly<Record<string, string>>
  /** Set by the host, which records the group. In a turn the agent stays in the child's recorded group. */
  readonly ownGroup?: (pid: number) => () => void
}

export interface Connected {
  readonly agent: acp.ClientContext
  readonly greeting: acp.InitializeResponse
}

/**
 * Starts an agent, greets it and runs `work`. An abort cuts the connection.
 * The agent's process has ended by the time this settles, and every failure is an AgentError.
 */
export async function withAgent<Result>(
  launch: Launch,
  client: acp.ClientApp,
  signal: AbortSignal,
  work: (connected: Connected) => Promise<Result>,
): Promise<Result> {
  const name = agentName(launch.agentId)
  const subprocess = execa(await programOf(launch), launch.command.slice(1), {
    cwd: launch.cwd,
    env: launch.env,
    extendEnv: false,
    detached: launch.ownGroup !== undefined && process.platform !== 'win32',
    buffer: false,
    reject: false,
  })
  const { pid } = subprocess
  if (pid === undefined) throw new PleachError('AgentError', `Cannot start ${name}: ${(await subprocess).shortMessage}`)
  const untrack = launch.ownGroup?.(pid)

  let errorOutput = ''
  subprocess.stderr.setEncoding('utf8').on('data', (text: string) => {
    errorOutput = (errorOutput + text).slice(-keptErrorOutput)
  })
  const connection = client.connect(
    acp.ndJsonStream(Writable.toWeb(subprocess.stdin), Readable.toWeb(subprocess.stdout) as ReadableStream<Uint8Array>),
  )
  // Not the end of its output: a process that the agent left behind may hold the pipe open.
  const exited = new Promise<string>((resolve) => {
    subprocess.nodeChildProcess.once('exit', (code, killedBy) => resolve(killedBy ?? `exit status ${code}`))
  })
  void exited.then(() => delay(leavingMs, undefined, { ref: false })).then(() => connection.close())
  const cut = (): void => connection.close(signal.reason)
  signal.addEventListener('abort', cut)
  let family: ProcessTree | undefined
  const leave = async (): Promise<string | null> => {
    if (!hasExited(subprocess.nodeChildProcess)) family = await treeOf(pid)
    subprocess.stdin.end()
    return Promise.race([exited, delay(leavingMs, null, { ref: false })])
  }

  try {
    signal.throwIfAborted()
    const result = await work({ agent: connection.agent, greeting: await greet(connection, name) })
    await leave()
    return result
  } catch (error) {
    const hungUp = connection.signal.aborted && !signal.aborted
    const exit = signal.aborted ? null : await leave()
    if (error instanceof PleachError) throw error
    const message =
      hungUp && exit !== null
        ? `${name} ended unexpectedly (${exit}). ${stripVTControlCharacters(errorOutput).trim()}`.trim()
        : describeFailure(name, error)
    throw new PleachError('AgentError', message, { cause: error })
  } finally {
    signal.removeEventListener('abort', cut)
    connection.close()
    await (family ? endMembers(family) : endChild(subprocess.nodeChildProcess))
    untrack?.()
  }
}

export function needsSignIn(error: unknown): boolean {
  return error instanceof acp.RequestError && error.code === authRequired
}

async function programOf({ agentId, command: [program = ''], env, cwd }: Launch): Promise<string> {
  const found = await findProgram(program, env, cwd)
  if (found !== null) return found
  const install = installCommand(agentId)
  const wayOut = install ? `Install it with: ${install}` : 'Check its command under "agents" in the settings.'
  throw new PleachError('AgentError', `Cannot start ${agentName(agentId)}: "${program}" was not found. ${wayOut}`)
}

async function greet(connection: acp.ClientConnection, name: string): Promise<acp.InitializeResponse> {
  const silence = `${name} did not answer in ${greetingMs / 1000} seconds. Check that its command starts it in Agent Client Protocol mode.`
  const timer = setTimeout(() => connection.close(new PleachError('AgentError', silence)), greetingMs)
  const greeting = await connection.agent
    .request(acp.methods.agent.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: 'pleach', title: 'Pleach', version },
      // No file or terminal capability: Pleach has no unsaved buffers to offer, and it snapshots the disk.
      clientCapabilities: { auth: { terminal: true }, session: { notices: {} } },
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
