import { dirname, isAbsolute, join, normalize, posix, relative, resolve, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { escapeRegExp } from 'es-toolkit'
import { isWithin, realOrSame } from '../../system/paths.ts'
import { quoteWord } from '../../system/shell-words.ts'

/** What lay under `from` lies under `to` now. */
export interface Move {
  readonly from: string
  readonly to: string
}

/** Where a path is now, by the move that fits it most closely; undefined if none does. */
export function moved(path: string, moves: readonly Move[]): string | undefined {
  const direct = tidy(path)
  const fitting = moves.map(({ from, to }) => ({ from: tidy(from), to })).filter(({ from }) => isWithin(from, direct))
  const [move] = fitting.toSorted((a, b) => b.from.length - a.from.length)
  return move && move.to + direct.slice(move.from.length)
}

/** Tools keep a path as it was typed, such as /src/shop/../env. Few are, and this is asked thousands of times. */
function tidy(path: string): string {
  return sep === '/' && !/\/[./]|^\.|^$/.test(path) ? path : normalize(path)
}

/** What a link must say at its new place: it follows what moved, and still finds what did not. */
export function relocateLink(text: string, link: string, moves: readonly Move[]): string {
  const target = resolve(dirname(link), text)
  const [here, there] = [moved(link, moves), moved(target, moves) ?? moved(realOrSame(target), moves)]
  if (!here) return text
  // Windows makes a link to a folder as a junction, which is absolute.
  return there && sep === '/' ? relative(dirname(here), there) || '.' : (there ?? target)
}

/** Writes a path as it must be after `before`, the start of its line. */
type Spelling = (path: string, before: string) => string

const plain: Spelling = (path) => path
const inUrl: Spelling = (path) => pathToFileURL(path).pathname
const inString: Spelling = (path, before) =>
  path.replaceAll(/'[^'"]*$/.test(before) ? /['\\]/g : /["\\]/g, String.raw`\$&`)
const inShell: Spelling = (path, before) => {
  const open = /['"]/.exec(before.replaceAll(/'[^']*'|"[^"]*"/g, ''))?.[0]
  if (open === '"') return path.replaceAll(/["$`\\]/g, String.raw`\$&`)
  return open ? path.replaceAll("'", String.raw`'\''`) : quoteWord(path)
}

function replacePaths(text: string, moves: readonly Move[], spell: Spelling): string {
  const forms = (path: string): string[] => [spell(path, '"'), spell(path, "'"), ...(spell === inUrl ? [] : [path])]
  const places = new Map(moves.flatMap(({ from, to }) => forms(from).map((form) => [form, to] as const)))
  const longestFirst = [...places.keys()].toSorted((a, b) => b.length - a.length).map(escapeRegExp)
  // Whole paths only: /src/shop is no part of /src/shop-2 or of /old/src/shop.
  const pattern = new RegExp(String.raw`(?<![\w.-])(?:${longestFirst.join('|')})(?![/\\]\.\.)(?=$|[/\\'"\s:;,)])`, 'gm')
  return text.replaceAll(pattern, (form, at: number) =>
    spell(places.get(form)!, text.slice(text.lastIndexOf('\n', at) + 1, at)),
  )
}

/** The kernel takes no space in an interpreter's path, and on older systems no long one. */
function firstLineFor(python: string, flags: string): string {
  if (!/\s/.test(python) && python.length + flags.length < 125) return `#!${python}${flags}`
  return `#!/bin/sh\n'''exec' "${inShell(python, '"')}"${flags} "$0" "$@"\n' '''`
}

function relocateScript(text: string, moves: readonly Move[]): string {
  const [line = '', python, flags = ''] = /^#!(\/.*\/(?:python|pypy)[\w.]*)( -.*)?$/m.exec(text) ?? []
  const own = python && text.startsWith(line) && moved(python, moves)
  if (own) return firstLineFor(own, flags) + replacePaths(text.slice(line.length), moves, inString)
  return replacePaths(text, moves, sep === '/' && !/^#!.*(node|python)/.test(text) ? inShell : plain)
}

/** A file that says where things are, as it must be at its new place. */
export function relocateText(path: string, text: string, moves: readonly Move[]): string {
  if (moves.length === 0) return text
  if (path.endsWith('direct_url.json')) return replacePaths(text, moves, inUrl)
  if (/(^|\/)(\.?bin|Scripts)\/[^/]+$/.test(path)) return relocateScript(text, moves)
  if (/\.(py|json)$/.test(path)) return replacePaths(text, moves, inString)
  if (!path.endsWith('.pth')) return replacePaths(text, moves, plain)
  // A line is a folder, which may be spelt through a link, or else code.
  return text.replaceAll(/^.+$/gm, (line) =>
    isAbsolute(line)
      ? (moved(line, moves) ?? moved(realOrSame(line), moves) ?? line)
      : replacePaths(line, moves, inString),
  )
}

/** Yarn's Plug'n'Play map gives what lies outside the project, such as its cache, by the way there from its own folder. */
export function relocateYarnMap(text: string, { from, to }: Move): string {
  const anew = (way: string): string => relative(to, join(from, way)).replaceAll(sep, '/')
  return text.replaceAll(/(?<="packageLocation": ")[^"]+/g, (location) => {
    if (location.startsWith('../')) return `${anew(location)}/`
    // A virtual path counts its steps up from `.yarn`, and then goes down.
    const [, start, steps, down] = /^(\.\/\.yarn\/__virtual__\/[^/]+)\/(\d+)\/(.*)$/.exec(location) ?? []
    if (!start || Number(steps) < 2) return location
    const parts = posix.join('..', anew('../'.repeat(Number(steps) - 1) + down)).split('/')
    const rest = parts.filter((part) => part !== '..')
    return `${start}/${parts.length - rest.length}/${rest.join('/')}/`
  })
}
