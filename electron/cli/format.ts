import type { FileChange, FileDiff, Uncovered } from '../../shared/files.ts'
import { oneLine, plainText } from '../system/plain-text.ts'

const changeLetters = { added: 'A', modified: 'M', deleted: 'D' } as const

/** Every command takes the unique start of an id. */
export function shortId(id: string): string {
  return id.slice(0, 8)
}

export function fileLines(files: readonly (FileChange & Pick<FileDiff, 'renamedFrom'>)[]): string[] {
  return files.map(({ change, path, renamedFrom }) =>
    renamedFrom ? `  R ${renamedFrom} -> ${path}` : `  ${changeLetters[change]} ${path}`,
  )
}

export function gitLines(changes: readonly string[]): string[] {
  return changes.map((line) => `  G ${line}`)
}

export function reasonLines(paths: readonly Uncovered[], what: string): string[] {
  return paths.map(({ path, reason }) => `  ! ${path} (${what}: ${reason})`)
}

/** A message may quote a name, so its later lines are marked, and cannot pass for others. */
export function messageLines(message: string): string[] {
  return message
    .trimEnd()
    .split(/\r?\n/)
    .map((line, index) => (index === 0 ? line : `  | ${line}`))
}

/** A command's output, to go before the lines about it. */
export function outputOf({ output }: { readonly output: string }): string {
  return output.trim() ? `${plainText(output.trimEnd())}\n` : ''
}

/** Joins what is there, each on exactly one line. */
export function lines(...parts: readonly (string | null | false | readonly string[])[]): string {
  return parts
    .flat()
    .flatMap((line) => (line ? oneLine(line) : []))
    .join('\n')
}

export function table(cells: readonly (readonly string[])[]): string {
  const rows = cells.map((row) => row.map(oneLine))
  const widths: number[] = []
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)))
  const padded = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)))
  return padded.map((row) => row.join('  ').trimEnd()).join('\n')
}
