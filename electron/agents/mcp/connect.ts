import { basename } from 'node:path'
import { pathToFileURL } from 'node:url'
import * as mcp from '@modelcontextprotocol/client'
import { messageOf } from '../../../shared/errors.ts'
import { unlessAborted } from '../../system/abort.ts'
import { version } from '../../system/version.ts'

export interface Catalog {
  readonly instructions: string
  readonly tools: readonly mcp.Tool[]
  readonly prompts: readonly mcp.Prompt[]
  readonly hasResources: boolean
}

export interface Connecting {
  /** A new transport. With `older`, the event stream of 2024. */
  open(older: boolean): Promise<mcp.Transport>
  readonly isRemote: boolean
  /** The folder that the server is told to work in. */
  readonly root: string | null
  readonly options: mcp.RequestOptions & { signal: AbortSignal }
  log(this: void, line: string): void
  /** Its tools or its prompts. */
  changed(): void
}

export interface Connection {
  readonly client: mcp.Client
  readonly transport: mcp.Transport
}

/**
 * It begins with the handshake that every server up to 2025 knows, and that most later ones still take. The newer probe
 * comes second, because many servers ignore it or exit, and so would be waited for, or started twice.
 */
export async function connect(connecting: Connecting): Promise<Connection> {
  const ways: [mcp.VersionNegotiationMode, older: boolean][] = [
    ['legacy', false],
    ['auto', false],
  ]
  if (connecting.isRemote) ways.push(['legacy', true])
  const refusals: unknown[] = []
  for (const [mode, older] of ways) {
    const client = clientFor(connecting, mode)
    const transport = await connecting.open(older)
    try {
      await unlessAborted(client.connect(transport, connecting.options), connecting.options.signal)
      return { client, transport }
    } catch (error) {
      await transport.close()
      refusals.push(error)
      if (isRefusal(error)) continue
      // What a later way makes of a wrong address says less than the first answer.
      throw older && error instanceof mcp.SseError ? refusals[0] : error
    }
  }
  throw refusals[0]
}

/** It answered, and did not take the request. */
function isRefusal(error: unknown): boolean {
  return (
    error instanceof mcp.ProtocolError || (error instanceof mcp.SdkHttpError && [400, 404, 405].includes(error.status))
  )
}

function clientFor({ root, ...hooks }: Connecting, mode: mcp.VersionNegotiationMode): mcp.Client {
  const listener = { autoRefresh: false, debounceMs: 0, onChanged: () => hooks.changed() }
  const client = new mcp.Client(
    { name: 'pleach', version },
    {
      capabilities: root ? { roots: {} } : {},
      versionNegotiation: { mode },
      listChanged: { tools: listener, prompts: listener },
      logger: loggerTo(hooks.log),
    },
  )
  if (root)
    client.setRequestHandler('roots/list', () => ({ roots: [{ uri: pathToFileURL(root).href, name: basename(root) }] }))
  client.setNotificationHandler('notifications/message', ({ params: { level, data } }) =>
    hooks.log(`${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`),
  )
  // oxlint-disable-next-line unicorn/prefer-add-event-listener
  client.onerror = (error) => hooks.log(causeOf(error))
  return client
}

export function loggerTo(log: (line: string) => void): mcp.SdkLogger {
  const write = (...words: unknown[]): void => log(words.map(messageOf).join(' '))
  return { warn: write }
}

/** `fetch` says only that it failed, and an HTTP error may be a whole page. */
export function causeOf(error: unknown): string {
  const status = error instanceof mcp.SdkHttpError ? `HTTP ${error.status}. ` : ''
  const inner = error instanceof TypeError && error.cause instanceof Error ? error.cause : null
  const detail = inner ? `: ${inner.message || ('code' in inner && String(inner.code))}` : ''
  return `${status}${messageOf(error)}${detail}`.slice(0, 1000)
}

export async function catalogOf(
  client: mcp.Client,
  { options, log }: Pick<Connecting, 'options' | 'log'>,
): Promise<Catalog> {
  const offers = client.getServerCapabilities() ?? {}
  const fresh = { ...options, cacheMode: 'refresh' } as const
  const withoutPrompts = (error: unknown): { prompts: [] } => {
    log(`Its prompts could not be listed: ${causeOf(error)}`)
    return { prompts: [] }
  }
  const [{ tools }, { prompts }] = await Promise.all([
    offers.tools ? client.listTools(undefined, fresh) : { tools: [] },
    offers.prompts ? client.listPrompts(undefined, fresh).catch(withoutPrompts) : { prompts: [] },
  ])
  return {
    instructions: client.getInstructions()?.trim() ?? '',
    // Pleach runs no tasks.
    tools: tools.filter((tool) => tool.execution?.taskSupport !== 'required'),
    prompts,
    hasResources: offers.resources !== undefined,
  }
}
