import { printParseErrorCode, visit } from 'jsonc-parser'

/** The first line of each kind of flaw. */
function flawsOf(text: string): Map<string, number> {
  const flaws = new Map<string, number>()
  const objects: Set<string>[] = []
  const add = (flaw: string, line: number): void => void flaws.set(flaw, flaws.get(flaw) ?? line + 1)
  visit(text, {
    onObjectBegin: () => void objects.push(new Set()),
    onObjectEnd: () => void objects.pop(),
    onObjectProperty(key, _offset, _length, line) {
      if (objects.at(-1)?.has(key)) add(`${JSON.stringify(key)} is there twice`, line)
      objects.at(-1)?.add(key)
    },
    onError: (code, _offset, _length, line) =>
      add(
        printParseErrorCode(code)
          .replaceAll(/\B(?=[A-Z][a-z])/g, ' ')
          .toLowerCase(),
        line,
      ),
  })
  return flaws
}

export function isJson(path: string): boolean {
  return /\.(jsonc?|ipynb|webmanifest)$/i.test(path)
}

/** How joining lines of `sides` into `joined` breaks a JSON file. A flaw that a side has too, such as a trailing comma, is none. */
export function jsonDamage(path: string, joined: string, sides: readonly string[]): string | null {
  if (!isJson(path)) return null
  const known = sides.map(flawsOf)
  const [flaw, line] =
    flawsOf(joined)
      .entries()
      .find(([each]) => !known.some((flaws) => flaws.has(each))) ?? []
  return flaw ? `These choices give invalid JSON at line ${line} (${flaw}). Choose one side, or edit it by hand.` : null
}
