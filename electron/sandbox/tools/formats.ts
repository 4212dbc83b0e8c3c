/** A file of settings, whatever its format. */
export type Tree = Record<string, unknown>

export interface Format {
  parse(text: string): unknown
  print(tree: Tree): string
}

/** Lines of a name and a value, under optional `[section]` headings. An indented line continues a value, as pip has it. */
function pairs(pair: RegExp, line: (name: string, value: string) => string): Format {
  const print = (tree: Tree): string =>
    Object.entries(tree)
      .map(([name, value]) =>
        typeof value === 'string' ? `${line(name, value)}\n` : `[${name}]\n${print(value as Tree)}`,
      )
      .join('')
  const parse = (text: string): Tree => {
    const tree: Tree = {}
    let [section, last, lastIndent] = [tree, '', Infinity]
    for (const [index, whole] of text.split(/\r?\n/).entries()) {
      const [content, indent] = [whole.trim(), whole.search(/\S/)]
      if (/^([#;!]|$)/.test(content)) continue
      const heading = /^\[(.+)\]/.exec(content)?.[1]
      const [, name, value = ''] = pair.exec(content) ?? []
      if (indent > lastIndent) section[last] = `${String(section[last])} ${content}`.trim()
      else if (heading) [section, lastIndent] = [(tree[heading] = {}), Infinity]
      else if (name) [section[name], last, lastIndent] = [value, name, indent]
      else throw new Error(`line ${index + 1} is not a name and a value`)
    }
    return tree
  }
  return { parse, print }
}

/** Each library is loaded only for a user who has such a file. */
export const formats = {
  pairs: async () => pairs(/^([^=:]+?)\s*[=:]\s*(.*)$/, (name, value) => `${name}=${value}`),
  yarnrc: async () => pairs(/^("[^"]+"|\S+)\s+(.*)$/, (name, value) => `${name} ${value}`),
  json: async () => ({
    parse: (text) => JSON.parse(text.trim() || '{}'),
    print: (tree) => JSON.stringify(tree, null, 2),
  }),
  async npmrc() {
    const { parse, stringify } = await import('ini')
    return { parse, print: stringify }
  },
  async toml() {
    const { parse, stringify } = await import('smol-toml')
    return { parse, print: stringify }
  },
  async yaml() {
    const { parse, stringify } = await import('yaml')
    return { parse: (text) => parse(text, { uniqueKeys: false, logLevel: 'error' }), print: stringify }
  },
  async xml() {
    const [{ XMLParser }, { default: XMLBuilder }, { SyntaxValidator }] = await Promise.all([
      import('fast-xml-parser'),
      import('fast-xml-builder'),
      import('fast-xml-validator'),
    ])
    const options = { ignoreAttributes: false, ignoreDeclaration: true, parseTagValue: false }
    return {
      parse(text) {
        SyntaxValidator.validate(text)
        return new XMLParser(options).parse(text)
      },
      print: (tree) => new XMLBuilder({ ...options, format: true, suppressBooleanAttributes: false }).build(tree),
    }
  },
} satisfies Record<string, () => Promise<Format>>
