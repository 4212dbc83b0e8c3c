import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { messageOf } from '../../../shared/errors.ts'
import { parseFile } from '../../settings/parse.ts'
import { failedWith } from '../../system/error-codes.ts'

const fileName = '.mcp.json'
/** People write a port or a switch without quotes. */
const word = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String)
const strings = z.record(z.string(), word).default({})

const StdioServer = z.object({
  type: z.literal('stdio').default('stdio'),
  command: z.string().min(1),
  args: z.array(word).default([]),
  env: strings,
})
const HttpServer = z.object({
  type: z
    .enum(['http', 'streamable-http', 'sse'])
    .default('http')
    .transform((type) => (type === 'sse' ? type : 'http')),
  url: z.string().min(1),
  headers: strings,
})
/** An entry that is no object counts as one with nothing in it, so that it fails alone. */
const Entry = z.record(z.string(), z.unknown()).catch({})
const File = z
  .looseObject({ mcpServers: z.record(z.string(), Entry).optional() })
  .refine(
    (file) => file.mcpServers !== undefined || Object.keys(file).every((name) => name === '$schema'),
    'servers belong in an object named "mcpServers"',
  )

export type McpServer = z.infer<typeof StdioServer | typeof HttpServer> & { readonly name: string }

export interface McpPlace {
  readonly root: string
  readonly env: Readonly<Record<string, string>>
}

export interface McpConfig {
  readonly servers: McpServer[]
  /** Why the file, or one server of it, cannot be used. One bad entry does not take the others with it. */
  readonly problems: string[]
}

/** The servers of a workspace's `.mcp.json`, with `${NAME}` and `${NAME:-default}` filled in from `env`. */
export async function readMcpConfig({ root, env }: McpPlace): Promise<McpConfig> {
  const { servers: written, problems } = await readAsWritten(root)
  const servers: McpServer[] = []
  for (const server of written) {
    try {
      servers.push(expand(server, env))
    } catch (error) {
      problems.push(`MCP server "${server.name}" is left out: ${messageOf(error)}`)
    }
  }
  return { servers, problems }
}

/** What trusting a project would start or contact. Variables are not filled in: they may hold secrets. */
export async function describeMcpServers(root: string): Promise<string[]> {
  const { servers } = await readAsWritten(root)
  return servers.map((server) => (server.type === 'stdio' ? [server.command, ...server.args].join(' ') : server.url))
}

async function readAsWritten(root: string): Promise<McpConfig> {
  const unusable = (problem: string): McpConfig => ({ servers: [], problems: [`No MCP server is used. ${problem}`] })
  let bytes: Buffer
  try {
    bytes = await readFile(join(root, fileName))
  } catch (error) {
    if (failedWith(error, 'ENOENT')) return { servers: [], problems: [] }
    return unusable(`Cannot read ${fileName}: ${messageOf(error)}`)
  }
  const file = parseFile(fileName, bytes, File)
  if ('problem' in file) return unusable(file.problem)

  const config: McpConfig = { servers: [], problems: [] }
  for (const [name, entry] of Object.entries(file.value.mcpServers ?? {})) {
    if (entry.disabled === true) continue
    const server = ('url' in entry ? HttpServer : StdioServer).safeParse(entry)
    if (server.success) config.servers.push({ ...server.data, name })
    else {
      const { path, message } = server.error.issues[0]!
      config.problems.push(
        `MCP server "${name}" is left out. Correct its "${path.join('.')}" in ${fileName}: ${message}.`,
      )
    }
  }
  return config
}

function expand(server: McpServer, env: McpPlace['env']): McpServer {
  const fill = (text: string): string =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_match, name: string, fallback: string | undefined) => {
      const value = env[name] || (fallback ?? env[name])
      if (value === undefined) throw new Error(`${fileName} uses the variable ${name}, which is not set.`)
      return value
    })
  const fillAll = (record: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [name, fill(value)]))
  return server.type === 'stdio'
    ? { ...server, command: fill(server.command), args: server.args.map(fill), env: fillAll(server.env) }
    : { ...server, url: fill(server.url), headers: fillAll(server.headers) }
}
