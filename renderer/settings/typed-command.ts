const word = /(?:"[^"]*"|'[^']*'|\\ |\S)+/g
const quoted = /"([^"]*)"|'([^']*)'|\\( )/g

/**
 * A program and its arguments, which no shell will see. Throws the cause for what only a shell could read.
 * A backslash escapes only a space, as Windows paths are full of them.
 */
export function readCommand(line: string): string[] {
  const bare = line.replace(quoted, '_')
  if (/["']/.test(bare)) throw new Error('A quote in its command is not closed.')
  if (/[“”‘’]/.test(bare)) throw new Error('Its command has curly quotes. Use straight ones.')
  const [forShell] = /^\s*\w+=|(?<!\S)~|[|&;<>`$]/.exec(bare) ?? []
  if (forShell) {
    throw new Error(`Its command runs without a shell, which “${forShell.trim()}” needs. Use a full path, or a script.`)
  }
  return (line.match(word) ?? []).map((each) => each.replace(quoted, '$1$2$3'))
}

export function showCommand(words: readonly string[]): string {
  return words
    .map((each) => (/^[^\s"']+$/.test(each) ? each : each.includes('"') ? `'${each}'` : `"${each}"`))
    .join(' ')
}
