export interface ParsedLine {
  /** The words of each simple command, unquoted, in order. Those inside substitutions come before their command. */
  readonly commands: readonly (readonly string[])[]
  /** Whether the words are all there is to it: no expansion, substitution, grouping or redirection to a file. */
  readonly plain: boolean
}

const harmlessRedirection = /^(?:\d?>&\d|(?:\d|&)?>[ \t]*\/dev\/null)(?=$|[ \t\n;&|])/
const hereDocument = /^<<-?[ \t]*\\?(['"]?)([\w.-]+)\1/
const substitution = /\$\(([^)]*)\)?|`([^`]*)`?/g

/** Splits a POSIX shell line into commands. It does not follow every rule of the shell, and says when it may not have. */
export function parseShellLine(line: string): ParsedLine {
  const commands: (readonly string[])[] = []
  let words: string[] = []
  let word: string | null = null
  let plain = true
  let documentEnds: string[] = []
  const add = (text: string): void => {
    word = (word ?? '') + text
  }
  const endWord = (): void => {
    if (word !== null) words.push(word)
    word = null
  }
  const endCommand = (): void => {
    endWord()
    if (words.length > 0) commands.push(words)
    words = []
  }

  for (let rest = line; rest !== '';) {
    const take = (pattern: RegExp): RegExpExecArray | null => {
      const match = pattern.exec(rest)
      if (match) rest = rest.slice(match[0].length)
      return match
    }
    let match: RegExpExecArray | null
    if (take(/^\\\n/)) continue
    else if (word === null && (take(/^#[^\n]*/) || take(harmlessRedirection))) continue
    else if (take(/^[ \t]+/)) endWord()
    else if ((match = take(/^\\([^])/) ?? take(/^'([^']*)'/))) add(match[1] ?? '')
    else if ((match = take(/^"((?:[^"\\]|\\[^])*)"/))) {
      const quoted = match[1] ?? ''
      const unescaped = quoted.replaceAll(/\\[^]/g, '')
      if (/[$`]/.test(unescaped)) plain = false
      for (const [, inParentheses, inBackticks] of unescaped.matchAll(substitution)) {
        commands.push(...parseShellLine(inParentheses ?? inBackticks ?? '').commands)
      }
      add(quoted.replaceAll(/\\([$`"\\])/g, '$1'))
    } else if (take(/^\n/)) {
      endCommand()
      for (const end of documentEnds) rest = afterLine(rest, end)
      documentEnds = []
    } else if (take(/^[;&|]/)) endCommand()
    else if ((match = take(/^[^ \t\n\\'"$`;&|<>(){}]+/))) add(match[0])
    else {
      plain = false
      if ((match = take(hereDocument))) documentEnds.push(match[2] ?? '')
      else if (take(/^[()`]/)) endCommand()
      else if (take(/^[<>]+&?/)) endWord()
      else add(take(/^[^]/)?.[0] ?? '')
    }
  }
  endCommand()
  return { commands, plain }
}

function afterLine(text: string, wanted: string): string {
  const lines = text.split('\n')
  const index = lines.findIndex((line) => line.trim() === wanted)
  return index < 0 ? '' : lines.slice(index + 1).join('\n')
}
