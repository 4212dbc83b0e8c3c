import { extname, relative } from 'node:path'
import { asText } from '../../../system/encoding.ts'
import { isWithin } from '../../../system/paths.ts'
import { isEnvFile } from '../../consent/env-files.ts'
import { maskSecrets } from '../../secrets.ts'
import { excerpt } from './lines.ts'
import type { Call } from './tool.ts'
import type { Entry, FileChange } from './write-all.ts'

const largestSource = 1_000_000
const mostErrors = 20

/** Whether a language server may be given the file. Its answers quote what it is given, so never an env file. */
export function isSource({ sourceExtensions, root, secretWatch }: Call, path: string, size: number): boolean {
  return (
    sourceExtensions.includes(extname(path)) &&
    size <= largestSource &&
    isWithin(root, path) &&
    !isEnvFile(path) &&
    !secretWatch.isSecret(path)
  )
}

/** What to add to the result of a call that made these changes. Mostly nothing. */
export async function errorsCausedBy(call: Call, changes: readonly FileChange[]): Promise<string> {
  const sizeOf = (entry: Entry | null): number => (entry?.type === 'file' ? entry.bytes.length : 0)
  const textOf = (entry: Entry | null): string | null =>
    entry?.type === 'file' ? (asText(entry.bytes)?.text ?? null) : null
  const files = changes
    .filter(({ path, before, after }) => isSource(call, path, Math.max(sizeOf(before), sizeOf(after))))
    .map(({ path, before, after }) => ({ path, before: textOf(before), after: textOf(after) }))
  if (files.length === 0) return ''
  // Only a stop fails this, and the edit has been made all the same.
  const { errors, notes } = await call.host.errorsCausedBy(files).catch(() => ({ errors: [], notes: [] }))
  if (errors.length + notes.length === 0) return ''
  await call.secretWatch.refresh()
  const shown = errors.slice(0, mostErrors).map(({ path, line, column, message }) => {
    return `${relative(call.cwd, path)}:${line}:${column}: ${excerpt(maskSecrets(message, call.secrets), 0)}`
  })
  const more = errors.length > mostErrors ? [`[And ${errors.length - mostErrors} more.]`] : []
  return ['\n', ...(errors.length > 0 ? ['New errors:'] : []), ...shown, ...more, ...notes].join('\n')
}
