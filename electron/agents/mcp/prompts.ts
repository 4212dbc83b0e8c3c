import type { Prompt } from '@modelcontextprotocol/client'
import type { SlashCommand } from '../../../shared/contract/setup.ts'
import { PleachError } from '../../../shared/errors.ts'
import { splitWords } from '../../../shared/split-words.ts'
import { plainName } from './offer.ts'
import { describeBlocks, type Reader } from './results.ts'
import type { Server } from './server.ts'

// A server's prompt is the slash command `/server:prompt`, or in Claude Code's spelling `/mcp__server__prompt`.

const completeMs = 5000

const word = (name: string): string => name.replaceAll(/[\s/]+/g, '-')
const prefixesOf = ({ name }: Server): string[] => [`${word(name)}:`, `mcp__${plainName(name)}__`]

function commandOf(server: Server, { name, title, description, arguments: all = [] }: Prompt): SlashCommand {
  const hint = all.map((each) => (each.required ? `<${each.name}>` : `[${each.name}]`)).join(' ')
  return {
    name: `${word(server.name)}:${word(name)}`,
    hint,
    description: description ?? title ?? '',
    server: server.name,
  }
}

export function commandsOf(server: Server): SlashCommand[] {
  return server.catalog.prompts.map((prompt) => commandOf(server, prompt))
}

/** The server whose command a text would be, which may not yet have said what prompts it has. */
export function serverNamedBy(text: string, servers: readonly Server[]): Server | undefined {
  return servers.find((server) => prefixesOf(server).some((prefix) => text.trimStart().startsWith(`/${prefix}`)))
}

function promptIn(text: string, server: Server): { prompt: Prompt; typed: string } | null {
  const [, name, typed = ''] = /^\s*\/(\S+)(?:\s+([^]*))?$/.exec(text) ?? []
  const prompt = server.catalog.prompts.find((each) =>
    prefixesOf(server).some((prefix) => [word(each.name), plainName(each.name)].some((own) => prefix + own === name)),
  )
  return prompt ? { prompt, typed } : null
}

/** `name=value` goes to that argument, and other words to the rest in order. The last takes all that are left. */
function argumentsOf({ arguments: all = [] }: Prompt, typed: string): { values: Map<string, string>; rest: string } {
  const values = new Map<string, string>()
  const words = splitWords(typed).filter((each) => {
    const name = all.find((argument) => each.startsWith(`${argument.name}=`))?.name
    if (name) values.set(name, each.slice(name.length + 1))
    return !name
  })
  const open = all.filter(({ name }) => !values.has(name))
  // Prose keeps its quotes and its lines.
  if (open.length < 2 && values.size === 0 && words.length > 1) words.splice(0, Infinity, typed.trim())
  for (const { name } of open)
    if (words.length > 0) values.set(name, words.splice(0, name === open.at(-1)?.name ? Infinity : 1).join(' '))
  return { values, rest: words.join(' ') }
}

/** What the model is given for a text that is one of the server's prompts. Null for any other. */
export async function expandPrompt(
  text: string,
  server: Server,
  reader: Reader,
  signal: AbortSignal,
): Promise<string | null> {
  const found = promptIn(text, server)
  if (!found) return null
  const { prompt } = found
  const { values, rest } = argumentsOf(prompt, found.typed)
  const missing = prompt.arguments?.find(({ name, required }) => required && !values.has(name))
  if (missing) {
    const { name, hint } = commandOf(server, prompt)
    throw new PleachError('InvalidInputError', `/${name} needs its "${missing.name}". Send it as /${name} ${hint}.`)
  }
  const { messages } = await server.request(signal, (client, options) =>
    client.getPrompt({ name: prompt.name, arguments: Object.fromEntries(values) }, options),
  )
  const isDialogue = messages.some(({ role }) => role !== 'user')
  const texts = messages.map(
    ({ role, content }) => `${isDialogue ? `${role}: ` : ''}${describeBlocks([content], reader)}`,
  )
  const whole = [...texts, rest && `ARGUMENTS: ${rest}`].filter(Boolean).join('\n\n')
  if (!whole) throw new PleachError('AgentError', `MCP server "${server.name}" gave an empty prompt.`)
  return server.masked(whole, reader.secrets)
}

/** The server's suggestions for the word with which a command ends, each as it is to be typed. */
export async function completeArgument(text: string, server: Server): Promise<string[]> {
  const [, before = '', last = ''] = /^([^]*\s)(\S*)$/.exec(text) ?? []
  const found = promptIn(before, server)
  if (!found || server.state !== 'ready') return []
  const { prompt } = found
  const { values } = argumentsOf(prompt, found.typed)
  const named = prompt.arguments?.find(({ name }) => last.startsWith(`${name}=`))
  const { name, required } = named ?? prompt.arguments?.find((each) => !values.has(each.name)) ?? {}
  // With nothing typed, the user may be leaving it out, and Enter should send.
  if (!name || (!last && !required)) return []
  const prefix = named ? `${name}=` : ''
  const question = {
    ref: { type: 'ref/prompt', name: prompt.name },
    argument: { name, value: last.slice(prefix.length) },
    context: { arguments: Object.fromEntries(values) },
  } as const
  const offered = await server.request(AbortSignal.timeout(completeMs), async (client, options) =>
    client.getServerCapabilities()?.completions ? (await client.complete(question, options)).completion.values : [],
  )
  const quoted = (value: string): string =>
    !/[\s"']/.test(value) ? value : value.includes('"') ? `'${value}'` : `"${value}"`
  return server.masked(offered).map((value) => prefix + quoted(value))
}
