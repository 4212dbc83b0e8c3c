import { statSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { basename, join, resolve, sep } from 'node:path'
import { cloneDeepWith } from 'es-toolkit'
import { z } from 'zod'
import { messageOf } from '../../../shared/errors.ts'
import { isAmong, type NamedText } from '../../../shared/projects.ts'
import { parseFile } from '../../settings/parse.ts'
import { failedWith } from '../../system/error-codes.ts'
import { quoteWord } from '../../system/shell-words.ts'
import { homeOf } from '../../system/user-home.ts'
import type { TurnRequest } from '../turn.ts'

const fileName = '.mcp.json'
const variable = /\$\{(?:(env|input|config|command):(?!-))?((?<=:)[\w.-]+|\w+|\/)(?::-([^}]*))?\}/g
/** People write a port or a switch without quotes. */
const word = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String)
const strings = z.record(z.string(), word).default({})

const StdioServer = z.object({
  type: z.literal('stdio').default('stdio'),
  command: z.string().min(1),
  args: z.array(word).default([]),
  env: strings,
  cwd: z.string().nullish(),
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
export type McpPlace = Pick<TurnRequest, 'root' | 'env'>

interface McpConfig {
  readonly servers: McpServer[]
  /** Why the file, or one server of it, cannot be used. One bad entry does not take the others with it. */
  readonly problems: string[]
}

/** The trusted servers of a workspace's `.mcp.json`, with `${NAME}`, `${NAME:-default}` and editors' variables filled in. */
export async function readMcpConfig(
  { root, env }: McpPlace,
  trusted: readonly NamedText[] | 'all',
): Promise<McpConfig> {
  const ofEditors = new Map([
    ['workspaceFolder', root],
    ['workspaceRoot', root],
    ['CLAUDE_PROJECT_DIR', root],
    ['workspaceFolderBasename', basename(root)],
    ['userHome', homeOf(env)],
    ['pathSeparator', sep],
    ['/', sep],
  ])
  const fill = (text: string): string =>
    text.replace(variable, (match, prefix: string | undefined, name: string, fallback: string | undefined) => {
      if (prefix && prefix !== 'env')
        throw new Error(`${fileName} uses ${match}, which only an editor can fill in. Use a variable, as in \${NAME}.`)
      const value = (!prefix && ofEditors.get(name)) || env[name] || (fallback ?? env[name])
      if (value === undefined) throw new Error(`${fileName} uses the variable ${name}, which is not set.`)
      return value
    })
  // The file is read once, so what starts is what was compared.
  return readServers(root, ({ name, ...server }) => {
    if (trusted !== 'all' && !isAmong(trusted, textOf({ name, ...server })))
      throw new Error('it is new or has changed. Review it in the project\'s settings, or with "pleach trust".')
    const filled = { ...cloneDeepWith(server, (value) => (typeof value === 'string' ? fill(value) : undefined)), name }
    if (filled.type !== 'stdio' || !filled.cwd) return filled
    const cwd = resolve(root, filled.cwd)
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`its "cwd", ${cwd}, is no folder.`)
    return { ...filled, cwd }
  })
}

/** What trusting a workspace's servers would start or contact. Variables are not filled in: they may hold secrets. */
export async function mcpTexts(root: string): Promise<NamedText[]> {
  return (await readServers(root, (server) => server)).servers.map(textOf)
}

/** Every word is quoted, so no two servers read alike. */
function textOf(server: McpServer): NamedText {
  const pairs = (kind: string, record: Record<string, string>): string[] =>
    Object.entries(record).map(([name, value]) => `  with ${kind} ${quoteWord(name)} = ${quoteWord(value)}`)
  const lines =
    server.type === 'stdio'
      ? [
          [server.command, ...server.args].map(quoteWord).join(' '),
          ...(server.cwd ? [`  in the folder ${quoteWord(server.cwd)}`] : []),
          ...pairs('the variable', server.env).toSorted(),
        ]
      : [`${quoteWord(server.url)} (${server.type})`, ...pairs('the header', server.headers).toSorted()]
  return { name: `${server.name} in ${fileName}`, text: lines.join('\n') }
}

async function readServers(root: string, prepare: (server: McpServer) => McpServer): Promise<McpConfig> {
  const file = await readFile(join(root, fileName)).then(
    (bytes) => parseFile(fileName, bytes, File),
    (error) => (failedWith(error, 'ENOENT') ? null : { problem: `Cannot read ${fileName}: ${messageOf(error)}` }),
  )
  if (file && 'problem' in file) return { servers: [], problems: [`No MCP server is used. ${file.problem}`] }

  const config: McpConfig = { servers: [], problems: [] }
  for (const [name, entry] of Object.entries(file?.value.mcpServers ?? {})) {
    if (entry.disabled === true) continue
    try {
      const { data, error } = ('url' in entry ? HttpServer : StdioServer).safeParse(entry)
      if (error)
        throw new Error(`correct its "${error.issues[0]?.path.join('.')}" in ${fileName}: ${error.issues[0]?.message}.`)
      config.servers.push(prepare({ ...data, name }))
    } catch (error) {
      config.problems.push(`MCP server "${name}" is left out: ${messageOf(error)}`)
    }
  }
  return config
}
