import { withNewlines } from './lines.ts'

export interface Hunk {
  /** Lines named after `@@`, which are found first, one after the other. */
  readonly anchors: string[]
  readonly lines: { readonly mark: ' ' | '-' | '+'; readonly text: string }[]
  atEnd: boolean
  /** Whether it came under a unified diff's line numbers. */
  numbered: boolean
}

export type FilePatch =
  | { readonly type: 'add'; readonly path: string; readonly text: string }
  | { readonly type: 'delete'; readonly path: string }
  | { readonly type: 'update'; readonly path: string; readonly moveTo: string | null; readonly hunks: Hunk[] }

export const fileHeader = /^\*\*\* (Add|Update|Delete) File: (.+)$/

export function parsePatch(patch: string): FilePatch[] {
  const lines = withNewlines(patch).trim().split('\n')
  if (lines.shift()?.trim() !== '*** Begin Patch' || lines.pop()?.trim() !== '*** End Patch') {
    throw new Error('A patch starts with the line "*** Begin Patch" and ends with the line "*** End Patch".')
  }
  const sections: { verb: string; path: string; body: string[] }[] = []
  for (const line of lines) {
    const [, verb, path] = fileHeader.exec(line) ?? []
    const section = sections.at(-1)
    if (verb && path) sections.push({ verb, path: path.trim(), body: [] })
    else if (section) section.body.push(line)
    else if (line !== '') throw unexpected(line, 'a line such as "*** Update File: path"')
  }
  if (sections.length === 0) throw new Error('The patch names no file. Add a line such as "*** Update File: path".')
  return sections.map(({ verb, path, body }) => {
    while (body.at(-1) === '') body.pop()
    if (verb === 'Update') return parseUpdate(path, body)
    const stray = body.find((line) => verb === 'Delete' || (line !== '' && !line.startsWith('+')))
    if (stray !== undefined) throw unexpected(stray, verb === 'Add' ? 'a line that starts with "+"' : 'the next file')
    if (verb === 'Delete') return { type: 'delete', path }
    return { type: 'add', path, text: body.map((line) => `${line.slice(1)}\n`).join('') }
  })
}

function parseUpdate(path: string, body: readonly string[]): FilePatch {
  const moveTo = /^\*\*\* Move to: (.+)$/.exec(body[0] ?? '')?.[1]?.trim() ?? null
  let hunk = emptyHunk()
  const hunks = [hunk]
  for (const line of body.slice(moveTo === null ? 0 : 1)) {
    const mark = line[0] ?? ' '
    if (line.startsWith('@@')) {
      if (hunk.lines.length > 0) hunks.push((hunk = emptyHunk()))
      // Models slip into a unified diff's line numbers, which say nothing here.
      const anchor = line.slice(2).trim()
      if (/^-\d+(,\d+)? \+\d+(,\d+)? @@/.test(anchor)) hunk.numbered = true
      else if (anchor) hunk.anchors.push(anchor)
    } else if (line.trim() === '*** End of File') hunk.atEnd = true
    else if (mark === ' ' || mark === '-' || mark === '+') hunk.lines.push({ mark, text: line.slice(1) })
    else throw unexpected(line, 'a line that starts with "@@", a space, "-" or "+"')
  }
  const filled = hunks.filter(({ lines }) => lines.length > 0)
  if (filled.length === 0 && moveTo === null) throw new Error(`The patch has no changes for ${path}.`)
  return { type: 'update', path, moveTo, hunks: filled }
}

function emptyHunk(): Hunk {
  return { anchors: [], lines: [], atEnd: false, numbered: false }
}

function unexpected(line: string, wanted: string): Error {
  return new Error(`The patch has ${JSON.stringify(line)} where it needs ${wanted}. No file was changed.`)
}
