import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { attempt } from 'es-toolkit'
import { z } from 'zod'
import { messageOf } from '../../../shared/errors.ts'
import type { NamedText } from '../../../shared/projects.ts'
import { parseFile } from '../../settings/parse.ts'
import { failedWith } from '../../system/error-codes.ts'
import { quoteWord } from '../../system/shell-words.ts'
import { Entries, filledIn, parseEntry, placedIn, type McpPlace, type McpServer } from './entry.ts'

export const projectFile = '.mcp.json'

const File = z
  .looseObject({ mcpServers: Entries.optional() })
  .refine(
    (file) => file.mcpServers !== undefined || Object.keys(file).every((name) => name === '$schema'),
    'servers belong in an object named "mcpServers"',
  )

export const leftOut = (name: string, cause: string): string => `MCP server "${name}" is left out: ${cause}`

/** The entries of a workspace's `.mcp.json`. One bad entry does not take the others with it. */
export async function readProjectFile(root: string): Promise<{ entries: Entries; problem: string | null }> {
  const file = await readFile(join(root, projectFile)).then(
    (bytes) => parseFile(projectFile, bytes, File),
    (error) => (failedWith(error, 'ENOENT') ? null : { problem: `Cannot read ${projectFile}: ${messageOf(error)}` }),
  )
  if (file && 'problem' in file)
    return { entries: {}, problem: `None of the project's MCP servers is used. ${file.problem}` }
  return { entries: file?.value.mcpServers ?? {}, problem: null }
}

async function inUse(root: string): Promise<{ entries: [string, Entries[string]][]; problem: string | null }> {
  const { entries, problem } = await readProjectFile(root)
  return { entries: Object.entries(entries).filter(([, { disabled }]) => disabled !== true), problem }
}

/** What would keep the file's servers from starting, even with trust. */
export async function mcpProblems(place: McpPlace): Promise<string[]> {
  const { entries, problem } = await inUse(place.root)
  if (problem) return [problem]
  return entries.flatMap(([name, entry]) => {
    const [error] = attempt(() => placedIn(filledIn(parseEntry(entry, projectFile), projectFile, place), place.root))
    return error ? leftOut(name, messageOf(error)) : []
  })
}

/** What trusting a workspace's servers would start or contact. Variables are not filled in: they may hold secrets. */
export async function mcpTexts(root: string): Promise<NamedText[]> {
  return (await inUse(root)).entries.flatMap(
    ([name, entry]) => attempt(() => trustTextOf(name, parseEntry(entry, projectFile)))[1] ?? [],
  )
}

/** Every word is quoted, so no two servers read alike. */
export function trustTextOf(name: string, server: McpServer): NamedText {
  const pairs = (kind: string, record: Record<string, string | number>): string[] =>
    Object.entries(record)
      .map(([key, value]) => `  with ${kind} ${quoteWord(key)} = ${quoteWord(String(value))}`)
      .toSorted()
  const lines =
    server.type === 'stdio'
      ? [
          [server.command, ...server.args].map(quoteWord).join(' '),
          ...(server.cwd ? [`  in the folder ${quoteWord(server.cwd)}`] : []),
          ...pairs('the variable', server.env),
        ]
      : [
          `${quoteWord(server.url)} (${server.type})`,
          ...pairs('the header', server.headers),
          ...pairs("the sign-in's", server.oauth ?? {}),
        ]
  return { name: `${name} in ${projectFile}`, text: lines.join('\n') }
}
