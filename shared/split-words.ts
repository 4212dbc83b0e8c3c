/** The words of a command that a person typed. A backslash escapes only a space, so that Windows paths stay whole. */
export function splitWords(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\\ |\S)+/g) ?? []
  return words.map((word) => word.replaceAll(/"([^"]*)"|'([^']*)'|\\( )/g, '$1$2$3'))
}
