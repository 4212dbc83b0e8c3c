function lineEndsOf(text: string): string {
  const [crlf, lf] = [text.includes('\r\n'), /(?<!\r)\n/.test(text)]
  return crlf && lf ? 'mixed' : crlf ? 'CRLF' : lf ? 'LF' : ''
}

/** What differs between two texts that their lines do not show; empty where nothing does. */
export function unseenChange(before: string, after: string): string {
  const [oldEnds, newEnds] = [before, after].map(lineEndsOf)
  const [oldMark, newMark] = [before, after].map((text) => text.startsWith('\uFEFF'))
  const sentences = [
    oldEnds && newEnds && oldEnds !== newEnds && `Line ends change from ${oldEnds} to ${newEnds}.`,
    oldMark !== newMark && `A byte order mark is ${newMark ? 'added' : 'removed'}.`,
    before === after && 'Only the encoding changes.',
  ]
  return sentences.filter(Boolean).join(' ')
}
