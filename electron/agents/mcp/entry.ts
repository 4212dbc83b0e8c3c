import { basename, resolve, sep } from 'node:path'
import { cloneDeepWith } from 'es-toolkit'
import { z } from 'zod'
import { isSecretName } from '../../sandbox/credentials.ts'
import type { Variables } from '../../system/environment.ts'
import { statsBehind } from '../../system/stats.ts'
import { homeOf } from '../../system/user-home.ts'
import { shortestKey } from '../providers/key-variables.ts'

// One server as `.mcp.json`, Claude Code's file and Pleach's settings all write it.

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
  /** For an authorization server with which Pleach cannot register itself. */
  oauth: z
    .object({
      clientId: z.string(),
      clientSecret: z.string(),
      callbackPort: z.int().min(1).max(65_535),
      scopes: z.union([z.string(), z.array(z.string()).transform((scopes) => scopes.join(' '))]),
    })
    .partial()
    .optional(),
})

/** An entry that is no object counts as one with nothing in it, so that it fails alone. */
export const Entries = z.record(z.string(), z.record(z.string(), z.unknown()).catch({}))
export type Entries = z.infer<typeof Entries>

export type LocalServer = z.infer<typeof StdioServer>
export type RemoteServer = z.infer<typeof HttpServer>
export type McpServer = LocalServer | RemoteServer

export interface McpPlace {
  readonly root: string
  readonly env: Readonly<Variables>
}

export function parseEntry(entry: Entries[string], file: string): McpServer {
  const { data, error } = ('url' in entry ? HttpServer : StdioServer).safeParse(entry)
  if (error)
    throw new Error(`correct its "${error.issues[0]?.path.join('.')}" in ${file}: ${error.issues[0]?.message}.`)
  return data
}

/** With `${NAME}`, `${NAME:-default}` and editors' variables filled in. */
export function filledIn(server: McpServer, file: string, { root, env }: McpPlace): McpServer {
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
        throw new Error(`${file} uses ${match}, which only an editor can fill in. Use a variable, as in \${NAME}.`)
      const value = (!prefix && ofEditors.get(name)) || env[name] || (fallback ?? env[name])
      if (value === undefined) throw new Error(`${file} uses the variable ${name}, which is not set.`)
      return value
    })
  return cloneDeepWith(server, (value) => (typeof value === 'string' ? fill(value) : undefined))
}

/** With its whole folder, and checked as far as that can be without starting it. */
export function placedIn(server: McpServer, root: string): McpServer {
  if (server.type !== 'stdio') {
    if (/^https?:$/.test(URL.parse(server.url)?.protocol ?? '')) return server
    throw new Error('its "url" is no address that starts with http:// or https://.')
  }
  if (!server.cwd) return server
  const cwd = resolve(root, server.cwd)
  if (!statsBehind(cwd)?.isDirectory()) throw new Error(`its "cwd", ${cwd}, is no folder.`)
  return { ...server, cwd }
}

/** The credentials that an entry hands its server. */
export function secretsOf(server: McpServer): string[] {
  const named: [name: string, value: string][] =
    server.type === 'stdio'
      ? [
          ...Object.entries(server.env),
          ...server.args.map((arg, index): [string, string] => {
            const [, name, value] = /^([\w-]+)(?:=|: *)(?!\/\/)(.+)$/.exec(arg) ?? []
            const before = server.args[index - 1] ?? ''
            return name && value ? [name, value] : [before.startsWith('-') ? before : '', arg]
          }),
        ]
      : [...Object.entries(server.headers), ['secret', server.oauth?.clientSecret ?? ''], ['', server.url]]
  return named
    .flatMap(([name, value]) => [
      isSecretName(name) ? value.replace(/^(bearer|basic|token) +/i, '') : '',
      /:\/\/[^\s/:]*:([^\s/]+)@/.exec(value)?.[1] ?? '',
      ...[...value.matchAll(/[?&]([\w-]+)=([^&#\s]+)/g)].map(([, key = '', text = '']) =>
        isSecretName(key) ? text : '',
      ),
    ])
    .filter((secret) => secret.length >= shortestKey && !secret.startsWith('${'))
}

export function takesSignIn({ headers }: RemoteServer): boolean {
  return !Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')
}
