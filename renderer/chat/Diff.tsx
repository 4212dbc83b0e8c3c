import type { ReactNode } from 'react'

const kinds: Partial<Record<string, string>> = { '+': 'added', '-': 'removed', '@': 'muted' }

/** A unified diff that a tool call shows. */
export function Diff({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <pre className="output call-diff" role="group" aria-label={label} tabIndex={0}>
      {text.split('\n').map((line, index) => (
        <span key={index} className={kinds[line.charAt(0)]}>
          {line}
          {'\n'}
        </span>
      ))}
    </pre>
  )
}
