import type { ReactNode } from 'react'
import { plainOutput } from './plain-output.ts'

const longest = 100_000

/** A program's output as plain text. It keeps to its end as it grows, unless the user has scrolled away. */
export function Output({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="output tail" role="group" aria-label={label} tabIndex={0}>
      <pre>
        {text.length > longest && '…'}
        {plainOutput(text.slice(-longest))}
      </pre>
    </div>
  )
}
