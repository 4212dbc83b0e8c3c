import { readFile } from 'node:fs/promises'
import { join, relative, sep } from 'node:path'
import { mapValues } from 'es-toolkit'
import { parse } from 'jsonc-parser'
import { z } from 'zod'
import { messageOf } from '../../../shared/errors.ts'
import { userFolders } from '../../settings/agent-folders.ts'
import type { Variables } from '../../system/environment.ts'
import { isWithin } from '../../system/paths.ts'
import { statsBehind } from '../../system/stats.ts'
import { configHome, homeOf } from '../../system/user-home.ts'
import { Entries } from './entry.ts'

// The servers that the user has given other agents, read from where each keeps them.

export interface Found<Value> {
  readonly file: string
  readonly value: Value
  readonly problem: string | null
}

const entries = Entries.catch({})
const names = z.array(z.string()).catch([])
const ClaudeFile = z.object({
  mcpServers: entries,
  projects: z
    .record(z.string(), z.object({ mcpServers: entries, disabledMcpServers: names }).nullable().catch(null))
    .catch({}),
})

const lastRead = new Map<string, Found<unknown> & { readonly stamp: string }>()

/** Parses a file only when it has changed. Its agent may be writing it, so what it last held stands in for a damaged one. */
async function readKept<Value>(
  path: string,
  env: Variables,
  empty: Value,
  read: (text: string) => Value | Promise<Value>,
): Promise<Found<Value>> {
  const home = homeOf(env)
  const file = (isWithin(home, path) ? join('~', relative(home, path)) : path).replaceAll(sep, '/')
  const stats = statsBehind(path)
  if (!stats?.isFile()) return { file, value: empty, problem: null }
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`
  const last = lastRead.get(path) as (Found<Value> & { stamp: string }) | undefined
  if (last?.stamp === stamp) return last
  const found = await readFile(path, 'utf8')
    .then(read)
    .then(
      (value) => ({ file, value, problem: null }),
      (error: unknown) => {
        // A parser quotes the text, which holds keys.
        const cause = error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error).split('\n')[0]
        return { file, value: last?.value ?? empty, problem: `Cannot read the MCP servers in ${file}: ${cause}.` }
      },
    )
  lastRead.set(path, { ...found, stamp })
  return found
}

/** Those of Claude Code's local scope are the user's own for one project, which any of `folders` may name. */
export async function claudeServers(
  env: Variables,
  folders: readonly string[],
): Promise<Found<{ local: Entries; user: Entries; off: string[] }>> {
  const path = join(env.CLAUDE_CONFIG_DIR ? userFolders(env).claude : homeOf(env), '.claude.json')
  const { value, ...found } = await readKept(path, env, ClaudeFile.parse({}), (text) =>
    ClaudeFile.catch({ mcpServers: {}, projects: {} }).parse(JSON.parse(text.trim() || '{}')),
  )
  const own = folders.flatMap((folder) => value.projects[folder.replaceAll(sep, '/')] ?? value.projects[folder] ?? [])
  const local = Object.fromEntries(own.toReversed().flatMap(({ mcpServers }) => Object.entries(mcpServers)))
  return { ...found, value: { local, user: value.mcpServers, off: own.flatMap((it) => it.disabledMcpServers) } }
}

export function codexServers(env: Variables): Promise<Found<Entries>> {
  return readKept(join(userFolders(env).codex, 'config.toml'), env, {}, async (text) =>
    text.includes('mcp_servers') ? entries.parse((await import('smol-toml')).parse(text).mcp_servers) : {},
  )
}

/** What an agent starts by itself, as far as it takes to know a server again. */
export async function ownServersOf(agent: string, env: Variables, folders: readonly string[]): Promise<Entries> {
  const under = async (key: string, path: string): Promise<Entries> =>
    (await readKept(path, env, {}, (text) => entries.parse(parse(text)?.[key]))).value
  if (agent === 'codex') return (await codexServers(env)).value
  if (agent === 'claude') {
    const { local, user } = (await claudeServers(env, folders)).value
    return { ...user, ...local }
  }
  if (agent === 'gemini') {
    const own = await under('mcpServers', join(env.GEMINI_CLI_HOME || homeOf(env), '.gemini', 'settings.json'))
    return mapValues(own, (entry) => (entry.httpUrl ? { url: entry.httpUrl } : entry))
  }
  if (agent !== 'opencode') return {}
  const files = ['opencode.json', 'opencode.jsonc'].map((name) => under('mcp', join(configHome(env), 'opencode', name)))
  return mapValues(Object.assign({}, ...(await Promise.all(files))) as Entries, ({ command, ...entry }) =>
    Array.isArray(command) ? { command: command[0], args: command.slice(1), env: entry.environment } : entry,
  )
}
