import ignore, { type Ignore } from 'ignore'

/** A matcher remembers every path that it was asked about, so each is used only for a while. */
const questionsPerMatcher = 2000

/** Rewrites a line of `folder`'s ignore file so that it means the same from the workspace's root. */
function fromRoot(folder: string, line: string): string {
  if (folder === '') return line
  const negation = line.startsWith('!') ? '!' : ''
  const pattern = line.slice(negation.length)
  const anchored = pattern.trimEnd().slice(0, -1).includes('/')
  const prefix = folder.replaceAll(/[\\*?[\]]/g, '\\$&')
  return `${negation}/${prefix}/${anchored ? pattern.replace(/^\//, '') : `**/${pattern}`}`
}

/** The ignore patterns in force in a folder, as one list, so that a deeper file overrides a shallower one. */
export class IgnoreRules {
  readonly #ignoreCase: boolean
  #matcher: Ignore
  #questions = 0
  #isEmpty = true

  constructor(ignoreCase: boolean) {
    this.#ignoreCase = ignoreCase
    this.#matcher = this.#newMatcher()
  }

  with(folder: string, text: string): IgnoreRules {
    const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/)
    const patterns = lines.filter((line) => !/^(#|!?\/?\s*$)/.test(line)).map((line) => fromRoot(folder, line))
    if (patterns.length === 0) return this
    const rules = new IgnoreRules(this.#ignoreCase)
    rules.#matcher.add(this.#matcher).add(patterns)
    rules.#isEmpty = false
    return rules
  }

  match(path: string, isFolder: boolean): boolean {
    if (this.#isEmpty) return false
    if (++this.#questions % questionsPerMatcher === 0) this.#matcher = this.#newMatcher().add(this.#matcher)
    return this.#matcher.ignores(isFolder ? `${path}/` : path)
  }

  #newMatcher(): Ignore {
    return ignore({ ignoreCase: this.#ignoreCase, allowRelativePaths: true })
  }
}
