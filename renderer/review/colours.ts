import { getFiletypeFromFileName } from '@pierre/diffs'
import { useEffect, useState } from 'react'
import { attempt } from '../ui/errors.ts'
import { highlight, type Token } from '../ui/highlight.ts'

/** Tokens by a line's text, so that a line keeps its colours wherever a choice or an edit moves it. */
export type Colours = ReadonlyMap<string, Token[]>

const longestHighlighted = 200_000
const typingPauseMs = 150

async function coloursOf(path: string, versions: readonly string[]): Promise<Colours> {
  const language = getFiletypeFromFileName(path)
  const short = versions.filter((code) => code.length <= longestHighlighted)
  const lines = await Promise.all(short.map((code) => highlight({ code, language })))
  const entries = lines.flatMap((tokens) => tokens ?? [])
  return new Map(entries.map((tokens) => [tokens.map(({ content }) => content).join(''), tokens]))
}

/** Syntax colours for one or two versions of a file. Each is highlighted whole, since a line's meaning depends on those above. */
export function useColours(path: string, one: string, other = ''): Colours {
  const [colours, setColours] = useState<Colours>(new Map())
  useEffect(() => {
    const timer = setTimeout(() => attempt(coloursOf(path, [other, one]).then(setColours)), typingPauseMs)
    return () => clearTimeout(timer)
  }, [path, one, other])
  return colours
}
