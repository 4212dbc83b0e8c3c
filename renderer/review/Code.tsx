import { memo, type ReactNode } from 'react'
import type { Colours } from './colours.ts'
import type { Token } from '../ui/highlight.ts'

const Line = memo(function Line({ text, tokens }: { text: string; tokens: Token[] | undefined }): ReactNode {
  return (
    <span data-marker={/^([<|>]{7} |={7}$)/.test(text) || undefined}>
      {tokens?.map(({ content, color }, index) => (
        <span key={index} style={{ color }}>
          {content}
        </span>
      )) ?? text}
      {'\n'}
    </span>
  )
})

/** Each line is an element, so a longer text is shown as one. */
const mostLines = 3000

/** Lines for a `pre`, in the colours that are known for them so far. */
export function Code({ text, colours }: { text: string; colours: Colours }): ReactNode {
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/)
  if (lines.length > mostLines) return text
  return lines.map((line, index) => <Line key={index} text={line} tokens={colours.get(line)} />)
}
