import type { ReactNode } from 'react'
import type { NoSandbox } from '../../shared/sandbox.ts'

/** Why no sandbox can start, and what to do. A click selects the whole of a command. */
export function Remedy({ noSandbox: { problem, remedy } }: { noSandbox: NoSandbox }): ReactNode {
  return (
    <span className="remedy">
      {problem} {remedy.split('`').map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}
    </span>
  )
}
