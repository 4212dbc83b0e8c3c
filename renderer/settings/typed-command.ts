import { splitWords } from '../../shared/split-words.ts'

/** A program and its arguments, which no shell will see. Throws the cause for what only a shell could read. */
export function readCommand(line: string): string[] {
  const bare = line.replaceAll(/"[^"]*"|'[^']*'/g, '_')
  if (/["']/.test(bare)) throw new Error('A quote in its command is not closed.')
  if (/[“”‘’]/.test(bare)) throw new Error('Its command has curly quotes. Use straight ones.')
  const [forShell] = /^\s*\w+=|(?<!\S)~|[|&;<>`$]/.exec(bare) ?? []
  if (forShell) {
    throw new Error(`Its command runs without a shell, which “${forShell.trim()}” needs. Use a full path, or a script.`)
  }
  return splitWords(line)
}

export function showCommand(words: readonly string[]): string {
  return words
    .map((each) => (/^[^\s"']+$/.test(each) ? each : each.includes('"') ? `'${each}'` : `"${each}"`))
    .join(' ')
}
