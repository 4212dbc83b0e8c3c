import { readdirSync, statSync } from 'node:fs'
import { z } from 'zod'
import { maskSecrets } from '../../secrets.ts'
import { decode } from '../../../system/encoding.ts'
import { readReal } from '../../../system/real-files.ts'
import { linesOf } from './lines.ts'
import { readablePath } from './paths.ts'
import { approveReading } from './secret-guard.ts'
import { noteSeen } from './seen.ts'
import { defineTool, optional } from './tool.ts'

const longestLine = 2000
const largestFile = 200_000_000

export const read = defineTool({
  name: 'read',
  description:
    'Read a text file, or list a folder. Each line comes after its number and a tab, which are not in the file.',
  input: z.strictObject({
    path: z.string().min(1),
    offset: optional(z.number().min(0), 'The first line to show, from 1'),
    limit: optional(z.number().min(1), 'How many lines to show'),
  }),
  parallel: true,
  title: ({ path }) => path,
  async run({ path, offset = 1, limit = 2000 }, call) {
    const real = readablePath(call, path)
    const stats = statSync(real, { throwIfNoEntry: false })
    if (!stats) throw new Error(`${path} does not exist. Find the file with glob.`)
    if (stats.isDirectory()) {
      const entries = readdirSync(real, { withFileTypes: true })
      return entries.map((entry) => entry.name + (entry.isDirectory() ? '/' : '')).join('\n') || 'The folder is empty.'
    }
    if (!stats.isFile()) throw new Error(`${path} is a special file, which cannot be read.`)
    if (stats.size > largestFile) throw new Error(`${path} is too large to read. Use grep or the shell.`)
    await call.secretWatch.refresh()
    await approveReading(call, [path])
    const bytes = readReal(real)
    // Noted before decoding, since learning that a file is binary is all that reading it again could do.
    noteSeen(call, real, bytes)
    const text = maskSecrets(decode(bytes, path).text, call.secrets)
    if (text === '') return 'The file is empty.'
    const { shown, next, total } = page(text, Math.max(1, Math.floor(offset)), limit, call.limit - 200)
    if (shown === '') throw new Error(`${path} has only ${total} lines.`)
    return next > total ? shown : `${shown}[The file has ${total} lines. Go on with offset ${next}.]`
  },
})

function page(
  file: string,
  first: number,
  count: number,
  room: number,
): { shown: string; next: number; total: number } {
  let shown = ''
  let next = first
  let total = 0
  for (const { text } of linesOf(file)) {
    if (++total !== next || next >= first + count) continue
    const cut = text.length > longestLine ? `… [${text.length - longestLine} more characters]` : ''
    const line = `${next}\t${text.slice(0, longestLine)}${cut}\n`
    if (shown !== '' && shown.length + line.length > room) continue
    shown += line
    next++
  }
  return { shown, next, total }
}
