import type { ReactNode } from 'react'

// oxlint-disable-next-line no-control-regex -- these are the colour, cursor, title and link codes of terminals
const terminalCodes = /\u001B(?:\[[0-?]*[ -/]*[@-~]|\][^\u0007\u001B\n]*(?:\u0007|\u001B\\)|[ -/]*[0-~])/g
const longest = 100_000

/** A program's output as plain text. It keeps to its end as it grows, unless the user has scrolled away. */
export function Output({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="output tail" role="group" aria-label={label} tabIndex={0}>
      <pre>
        {text.length > longest && '…'}
        {text.slice(-longest).replace(terminalCodes, '').trimEnd()}
      </pre>
    </div>
  )
}
