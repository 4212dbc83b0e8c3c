import { readdirSync, statSync } from 'node:fs'
import { z } from 'zod'
import { maskSecrets } from '../../secrets.ts'
import { decode } from '../../../system/encoding.ts'
import { readReal } from '../../../system/real-files.ts'
import { isSource } from './code-errors.ts'
import { linesOf } from './lines.ts'
import { readablePath } from './paths.ts'
import { approveReading } from './secret-guard.ts'
import { noteSeen } from './seen.ts'
import { showImage } from './show-image.ts'
import { defineTool, optional } from './tool.ts'

const largestFile = 200_000_000

export const read = defineTool({
  name: 'read',
  description:
    'Read a text file or an image, or list a folder. Each line comes after its number and a tab, which are not in the file.',
  input: z.strictObject({
    path: z.string().min(1),
    offset: optional(z.number().min(0), 'The first line to show, from 1'),
    limit: optional(z.number().min(1), 'How many lines to show'),
    column: optional(z.int().min(0), 'Where to start in the first line, from 1, if it is very long'),
  }),
  parallel: true,
  title: ({ path }) => path,
  async run({ path, offset = 1, limit = 2000, column = 1 }, call) {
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
    const image = showImage(call, bytes, path)
    if (image) return image
    const file = decode(bytes, path)
    if (isSource(call, real, bytes.length)) call.host.opened({ path: real, text: file.text })
    const text = maskSecrets(file.text, call.secrets)
    if (text === '') return 'The file is empty.'
    const range = { first: Math.max(1, Math.floor(offset)), count: limit, skipped: Math.max(0, column - 1) }
    return page(path, text, range, call.limit - 200)
  },
})

/** A line that does not fit starts the next page. Only one that is longer than a whole page is cut. */
function page(
  path: string,
  file: string,
  range: { first: number; count: number; skipped: number },
  room: number,
): string {
  const { first, count, skipped } = range
  let shown = ''
  let next = first
  let total = 0
  for (const { text } of linesOf(file)) {
    if (++total !== next || next >= first + count) continue
    const from = next === first ? skipped : 0
    if (from > text.length) throw new Error(`Line ${first} of ${path} has only ${text.length} characters.`)
    if (next === first && text.length - from > room) {
      const end = from + room - (text.codePointAt(from + room - 1)! > 0xffff ? 1 : 0)
      return `${first}\t${text.slice(from, end).toWellFormed()}\n[This line has ${text.length} characters. Go on with offset ${first} and column ${end + 1}.]`
    }
    const line = `${next}\t${text.slice(from).toWellFormed()}\n`
    if (shown !== '' && shown.length + line.length > room) continue
    shown += line
    next++
  }
  if (shown === '') throw new Error(`${path} has only ${total} lines.`)
  return next > total ? shown : `${shown}[The file has ${total} lines. Go on with offset ${next}.]`
}
