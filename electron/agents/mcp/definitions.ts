import { attempt } from 'es-toolkit'
import { z } from 'zod'
import { messageOf } from '../../../shared/errors.ts'
import type { McpSource } from '../../../shared/mcp.ts'
import { isAmong, type NamedText } from '../../../shared/projects.ts'
import type { Variables } from '../../system/environment.ts'
import { quoteWord } from '../../system/shell-words.ts'
import { claudeServers, codexServers } from './agents-files.ts'
import { projectFile, readProjectFile, trustTextOf } from './config.ts'
import { filledIn, parseEntry, placedIn, type Entries, type McpPlace, type McpServer } from './entry.ts'

interface Named {
  readonly name: string
  readonly source: McpSource
  readonly file: string
}

/** A server as its file has it. */
export interface Usable extends Named {
  readonly written: McpServer
  /** Changes whenever the file's entry does. */
  readonly identity: string
  readonly unused: null
  /** What starts in a workspace, for a caller with these variables. Throws the reason why nothing can. */
  fill(place: McpPlace): McpServer
  offers(tool: string): boolean
}

interface Unused extends Named {
  readonly written: McpServer | null
  readonly unused: { readonly state: 'failed' | 'untrusted' | 'off' | 'replaced'; readonly cause: string }
}

export type Definition = Usable | Unused

export interface Scope extends McpPlace {
  /** The project's own checkout, by which Claude Code knows it. */
  readonly checkout: string
  /** Null in an untrusted project. */
  readonly trusted: readonly NamedText[] | null
  readonly settings: Entries
}

export const settingsFile = 'settings.json'

export function targetOf(server: McpServer): string {
  return server.type === 'stdio' ? [server.command, ...server.args].map(quoteWord).join(' ') : server.url
}

/** In the settings, such an entry turns off the server of that name in any file. */
export const isSwitch = (entry: Entries[string]): boolean => Object.keys(entry).join() === 'disabled'

/** Every server that a workspace could have. Of those with one name, the first that can be used counts. */
export async function readDefinitions(scope: Scope): Promise<{ definitions: Definition[]; problems: string[] }> {
  const { root, env, checkout, settings } = scope
  const [project, claude, codex] = await Promise.all([
    readProjectFile(root),
    claudeServers(env, [root, checkout]),
    codexServers(env),
  ])
  const from = (source: McpSource, file: string, entries: Entries, off: readonly string[] = []): Definition[] =>
    Object.entries(entries).map(([name, entry]) => define({ name, source, file }, entry, off.includes(name), scope))
  const all = [
    ...from('claude', claude.file, claude.value.local, claude.value.off),
    ...from('project', projectFile, project.entries),
    ...from('pleach', settingsFile, Object.fromEntries(Object.entries(settings).filter(([, it]) => !isSwitch(it)))),
    ...from('claude', claude.file, claude.value.user, claude.value.off),
    ...from('codex', codex.file, codex.value),
  ]
  const definitions: Definition[] = []
  for (const next of all) {
    const first = next.unused ? undefined : definitions.find((other) => takesPlaceOf(other, next, scope))
    const cause =
      first && `"${first.name}" in ${first.file} is ${first.name === next.name ? 'used' : 'the same server'}.`
    definitions.push(cause ? { ...next, unused: { state: 'replaced', cause } } : next)
  }
  return { definitions, problems: [project, claude, codex].flatMap(({ problem }) => problem ?? []) }
}

/** People give Claude Code and Codex one server under two names. Turning it off must not bring in its twin. */
function takesPlaceOf(first: Definition, next: Usable, { settings }: Scope): boolean {
  if (first.unused && settings[first.name]?.disabled !== true) return false
  if (first.name === next.name) return true
  return first.source !== next.source && !!first.written && isSameServer(first.written, next.written)
}

/** Whether an agent with these entries in its own files starts the server itself, or has been told not to. */
export function isAgentsOwn(own: Entries, { name, source, written }: Definition): boolean {
  const isTwin = (entry: Entries[string]): boolean => {
    const other = attempt(() => parseEntry(entry, ''))[1]
    if (source === 'project' || !other || !written) return false
    // Each agent has its own way to name a login for an address.
    return written.type === 'stdio' ? isSameServer(other, written) : targetOf(other) === written.url
  }
  return Object.hasOwn(own, name) || Object.values(own).some(isTwin)
}

/** Two logins to one service are two servers. */
function isSameServer(one: McpServer, other: McpServer): boolean {
  const textOf = (server: McpServer): string => trustTextOf('', server).text
  return textOf(one) === textOf(other)
}

function define(named: Named, entry: Entries[string], isOff: boolean, { trusted, settings }: Scope): Definition {
  const { name, source, file } = named
  const [error, read] = attempt(() => (source === 'codex' ? ofCodex(entry, file) : ofOthers(entry, file)))
  const unused = (state: Unused['unused']['state'], cause: string): Unused => ({
    ...named,
    written: read?.written ?? null,
    unused: { state, cause },
  })
  if (settings[name]?.disabled === true) return unused('off', '')
  if (isOff || entry.disabled === true || entry.enabled === false) return unused('off', `It is turned off in ${file}.`)
  if (!read) return unused('failed', messageOf(error))
  // The file is read once, so what starts is what was compared.
  if (source === 'project' && !isAmong(trusted ?? [], trustTextOf(name, read.written))) {
    const what = trusted ? 'it is new or has changed' : 'it waits for your trust'
    return unused('untrusted', `${what}. Review it in the project's settings, or with "pleach trust".`)
  }
  // Trust decides whether the user's own server may have its `cwd` in the project.
  const identity = JSON.stringify([source, source === 'codex' ? entry : read.written, trusted === null])
  return { ...named, ...read, identity, unused: null }
}

type Read = Pick<Usable, 'written' | 'fill' | 'offers'>

function ofOthers(entry: Entries[string], file: string): Read {
  const written = parseEntry(entry, file)
  return { written, fill: (place) => placedIn(filledIn(written, file, place), place.root), offers: () => true }
}

const CodexEntry = z.object({
  env_vars: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).default([]),
  bearer_token_env_var: z.string().optional(),
  env_http_headers: z.record(z.string(), z.string()).default({}),
  enabled_tools: z.array(z.string()).optional(),
  disabled_tools: z.array(z.string()).default([]),
})

/** Codex fills in no variables. It names those that are to be passed on. */
function ofCodex(entry: Entries[string], file: string): Read {
  const { http_headers: headers, scopes, oauth: _, ...rest } = entry
  const written = parseEntry({ ...rest, headers, ...(scopes !== undefined && { oauth: { scopes } }) }, file)
  const { data, error } = CodexEntry.safeParse(entry)
  if (error)
    throw new Error(`correct its "${error.issues[0]?.path.join('.')}" in ${file}: ${error.issues[0]?.message}.`)
  const fill = ({ root, env }: McpPlace): McpServer => {
    const valuesOf = (pairs: readonly (readonly [string, string])[]): Variables =>
      Object.fromEntries(pairs.flatMap(([key, variable]) => (env[variable] ? [[key, env[variable]]] : [])))
    if (written.type === 'stdio')
      return placedIn({ ...written, env: { ...valuesOf(data.env_vars.map((it) => [it, it])), ...written.env } }, root)
    const bearer = data.bearer_token_env_var
    if (bearer && !env[bearer]) throw new Error(`${file} uses the variable ${bearer}, which is not set.`)
    const named = {
      ...valuesOf(Object.entries(data.env_http_headers)),
      ...(bearer && { Authorization: `Bearer ${env[bearer]}` }),
    }
    return placedIn({ ...written, headers: { ...written.headers, ...named } }, root)
  }
  const offers = (tool: string): boolean =>
    (data.enabled_tools?.includes(tool) ?? true) && !data.disabled_tools.includes(tool)
  return { written, fill, offers }
}
