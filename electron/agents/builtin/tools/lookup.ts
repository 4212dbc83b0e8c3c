import { statSync } from 'node:fs'
import { isAbsolute, relative } from 'node:path'
import { attempt, escapeRegExp, memoize } from 'es-toolkit'
import { z } from 'zod'
import { asText, decode } from '../../../system/encoding.ts'
import { readReal } from '../../../system/real-files.ts'
import { isEnvFile } from '../../consent/env-files.ts'
import { maskSecrets } from '../../secrets.ts'
import { isSource } from './code-errors.ts'
import { excerpt, splitLines, type Line } from './lines.ts'
import { readablePath } from './paths.ts'
import { approveReading } from './secret-guard.ts'
import { defineTool, type Call } from './tool.ts'

const mostPlaces = 100
const largestQuoted = 5_000_000

export const lookup = defineTool({
  name: 'lookup',
  description: "Ask the language server for a symbol's definition, or for all references to it.",
  input: z.strictObject({
    find: z.enum(['definition', 'references']),
    symbol: z.string().min(1),
    path: z.string().min(1).describe('A file that uses or defines it'),
    line: z.int().min(1).describe('A line of that file that has the symbol'),
  }),
  parallel: true,
  title: ({ find, symbol }) => `${find} of ${symbol}`,
  async run({ find, symbol, path, line }, call) {
    const real = readablePath(call, path)
    const stats = statSync(real, { throwIfNoEntry: false })
    if (!stats?.isFile()) throw new Error(`${path} is not a file. Find the file with glob.`)
    if (!isSource(call, real, stats.size)) throw new Error(`No language server takes ${path}. Use grep.`)
    await call.secretWatch.refresh()
    await approveReading(call, [path])
    const { text } = decode(readReal(real), path)
    const start =
      splitLines(text)[line - 1]?.text.search(new RegExp(`(?<![\\w$])${escapeRegExp(symbol)}(?![\\w$])`)) ?? -1
    if (start < 0) throw new Error(`Line ${line} of ${path} does not have ${symbol}. Find its line with grep.`)
    // Of `cart.total`, the last name is meant.
    const column = start + Math.max(0, symbol.search(/[\p{L}\p{N}_$]+$/u)) + 1
    const places = await call.host.lookUp({ find, path: real, text, line, column })
    const linesIn = memoize((file: string) => quotable(call, file))
    const shown = places.slice(0, mostPlaces).map((place) => {
      const lines = linesIn(place.path)
      if (!lines) return `${place.path}:${place.line}`
      const quoted = excerpt(maskSecrets(lines[place.line - 1]?.text ?? '', call.secrets), place.column)
      return `${relative(call.cwd, place.path)}:${place.line}:${quoted}`
    })
    if (places.length > mostPlaces) shown.push(`[And ${places.length - mostPlaces} more.]`)
    return shown.join('\n') || `The language server knows no ${find} of ${symbol}.`
  },
})

/** A server may name any file. Null for one that `read` would refuse or ask about. */
function quotable(call: Call, path: string): Line[] | null {
  const [, real] = attempt(() => readablePath(call, path))
  if (!isAbsolute(path) || !real || isEnvFile(real) || call.secretWatch.isSecret(real)) return null
  const stats = statSync(real, { throwIfNoEntry: false })
  return stats?.isFile() && stats.size <= largestQuoted ? splitLines(asText(readReal(real))?.text ?? '') : null
}
