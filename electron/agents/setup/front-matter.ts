import { attempt } from 'es-toolkit'

const longestBlock = 20_000
const block = /^\s*---[ \t]*\n((?:.*\n)*?)[ \t]*(?:---|\.\.\.)[ \t]*(?:\n|$)/
const entry = /^["']?([\w-]+)["']?[ \t]*:(.*(?:\n(?!["']?[\w-]+["']?[ \t]*:).*)*)/gm
const listItem = /(?:\([^)]*\)|\{[^}]*\}|[^\s,"'[\]])+/g

/** The fields at the top of a Markdown file. */
export class Fields {
  readonly #values: ReadonlyMap<string, unknown>

  constructor(values: Iterable<readonly [string, unknown]>) {
    this.#values = new Map([...values].map(([name, value]) => [name.toLowerCase(), value]))
  }

  /** On one line. */
  text(name: string): string {
    const value = this.#values.get(name.toLowerCase())
    // A hint such as `[file]` reads as a list.
    const text = Array.isArray(value) ? `[${value.join(', ')}]` : typeof value === 'string' ? value : ''
    return text.replaceAll(/\s+/g, ' ').trim()
  }

  /** From a list, or from words with commas or spaces between them. Null if the field is absent or blank. */
  list(name: string): string[] | null {
    const value = this.#values.get(name.toLowerCase())
    return Array.isArray(value) ? value.map(String) : this.text(name).match(listItem)
  }

  flag(name: string): boolean | null {
    const text = this.text(name)
    return /^(true|yes|on|1)$/i.test(text) ? true : /^(false|no|off|0)$/i.test(text) ? false : null
  }

  /** A sentence on those of `names` that are set, or nothing. */
  unsupported(names: readonly string[]): string {
    const found = names.filter((name) => this.#values.has(name.toLowerCase()))
    return found.length > 0 ? `Not supported: ${found.join(', ')}.` : ''
  }
}

/**
 * Other agents accept much that is no YAML, such as `description: Use when: …` and `argument-hint: [a] [b]`. So each
 * field is read alone, and one that does not parse counts as it is written.
 */
export async function splitFrontMatter(text: string): Promise<{ fields: Fields; body: string }> {
  const [whole, head = ''] = block.exec(text.slice(0, longestBlock)) ?? []
  const entries = [...head.matchAll(entry)]
  if (!whole || (entries.length === 0 && head.trim())) return { fields: new Fields([]), body: text.trim() }
  const { parse } = await import('yaml')
  const values = entries.map(([, name = '', written = '']) => {
    const [, parsed] = attempt(() => parse(`value: ${written}`, { schema: 'failsafe', logLevel: 'error' }))
    return [name, parsed?.value ?? written] as const
  })
  return { fields: new Fields(values), body: text.slice(whole.length).trim() }
}
