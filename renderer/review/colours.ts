import { getFiletypeFromFileName } from '@pierre/diffs'
import { useEffect, useRef, useState } from 'react'
import { reportError } from '../ui/errors.ts'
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
  const work = useRef(Promise.resolve())
  useEffect(() => {
    let wanted = true
    // A long file takes longer to highlight than a pause in typing lasts, so only the newest text waits its turn.
    async function recolour(earlier: Promise<void>): Promise<void> {
      await earlier
      if (wanted) setColours(await coloursOf(path, [other, one]))
    }
    const timer = setTimeout(() => (work.current = recolour(work.current).catch(reportError)), typingPauseMs)
    return () => {
      wanted = false
      clearTimeout(timer)
    }
  }, [path, one, other])
  return colours
}
