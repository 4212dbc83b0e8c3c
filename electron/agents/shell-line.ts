import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'
import { setFlagsFromString } from 'node:v8'
import type { Node, Parser } from 'web-tree-sitter'

export interface Word {
  /** Without its quotes. An expansion stays as it was written. */
  readonly text: string
  /** Whether the program gets `text`, the files that its `*` and `?` match, or what only the shell can work out. */
  readonly kind: 'literal' | 'glob' | 'unknown'
}

export interface ParsedLine {
  /** The words of each simple command, in order. Those inside substitutions come before their command. */
  readonly commands: readonly (readonly Word[])[]
  /** Whether the words are all there is to it: no variable, substitution, grouping or redirection to a file. */
  readonly plain: boolean
}

const commandTypes = new Set(['command', 'declaration_command', 'unset_command'])
const harmlessRedirection = /^(?:\d?>&\d|(?:\d|&)?>[ \t]*\/dev\/null)$/
const quotedPiece = /\\([^])|'([^']*)'|"((?:[^"\\]|\\[^])*)"/g
const plainWord = /^(?!#)(?:[^\s\\'"$`;&|<>()]|\\[^\n]|'[^']*'|"(?:[^"\\$`]|\\[^\n]|\$(?="))*")+$/
const betweenWords = /^[ \t]+(?:\\\n[ \t]*)*$/
const betweenCommands = /^(?:[ \t\n]|(?<=[ \t])\\\n)*$/

let loading: Promise<Parser> | undefined

/** Splits a line of bash into commands. The first call loads the grammar, which takes some 60 ms. */
export async function parseShellLine(line: string): Promise<ParsedLine> {
  const tree = (await (loading ??= loadParser())).parse(line)
  if (!tree) throw new Error('The grammar of the shell is not loaded.')
  try {
    const { rootNode } = tree
    const commands = rootNode
      .descendantsOfType([...commandTypes])
      .sort((one, other) => one.endIndex - other.endIndex || other.startIndex - one.startIndex)
      .map((command) => command.children.filter((part) => !part.type.endsWith('_redirect')).map(toWord))
    return { commands, plain: !rootNode.hasError && isPlain(rootNode, line) }
  } finally {
    tree.delete()
  }
}

async function loadParser(): Promise<Parser> {
  // V8 would spend a second of processor time on optimising the grammar, and not let the process end meanwhile.
  setFlagsFromString('--liftoff-only')
  const { Language, Parser } = await import('web-tree-sitter')
  await Parser.init()
  // A build has the grammar beside its bundles.
  const here = import.meta.url
  const grammar = here.endsWith('.ts')
    ? createRequire(here).resolve('tree-sitter-bash/tree-sitter-bash.wasm')
    : fileURLToPath(new URL('./tree-sitter-bash.wasm', here))
  return new Parser().setLanguage(await Language.load(grammar))
}

function toWord({ text: written }: Node): Word {
  const text = written.replaceAll(quotedPiece, (_, escaped?: string, single?: string, double?: string) =>
    double === undefined ? (escaped ?? single ?? '') : double.replaceAll(/\\([$`"\\])/g, '$1'),
  )
  const unquoted = written.replaceAll(quotedPiece, '_')
  if (!plainWord.test(written) || /(^|[=:])~|\[|\{.*(,|\.\.).*\}/.test(unquoted)) return { text, kind: 'unknown' }
  const [wildcards, all] = [unquoted, text].map((each) => each.split(/[*?]/).length - 1)
  return { text, kind: wildcards === 0 ? 'literal' : wildcards === all ? 'glob' : 'unknown' }
}

/**
 * The grammar was made for editors, and skips some text that bash does not, such as a backslash that starts a line.
 * So every character must be accounted for: in a word, an operator or a comment, or as space between them.
 */
function isPlain(program: Node, line: string): boolean {
  let end = 0
  const follows = (node: Node, gap: RegExp): boolean => {
    const skipped = line.slice(end, node.startIndex)
    end = node.endIndex
    return gap.test(skipped)
  }
  const pending = program.children.toReversed()
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (/^(list|pipeline|redirected_statement)$/.test(node.type)) pending.push(...node.children.toReversed())
    else if (node.type === 'command') {
      const isWord = (word: Node, index: number): boolean =>
        follows(word, index === 0 ? betweenCommands : betweenWords) && plainWord.test(word.text)
      if (node.firstChild?.type !== 'command_name' || !node.children.every(isWord)) return false
    } else if (node.type === 'file_redirect') {
      if (!follows(node, betweenWords) || !harmlessRedirection.test(node.text)) return false
    } else if (node.type === 'comment') {
      if (!follows(node, betweenCommands) || /[^ \t\n;]/.test(line[node.startIndex - 1] ?? '')) return false
    } else if (!/^(;|&&?|\|\|?)$/.test(node.type) || !follows(node, betweenCommands)) return false
  }
  return betweenCommands.test(line.slice(end))
}
