import type { ReactNode } from 'react'
import { afterEdit, withPlainEnds } from '../../shared/line-ends.ts'
import { Code } from '../review/Code.tsx'
import { useColours } from '../review/colours.ts'

interface HandEditorProps {
  path: string
  text: string
  /** The file with its markers, as the edit found it. */
  original: string
  onChange: (text: string) => void
}

/** A text field whose own letters are clear, over a coloured copy of them. */
export function HandEditor({ path, text, original, onChange }: HandEditorProps): ReactNode {
  const plain = withPlainEnds(text)
  const colours = useColours(path, plain)
  return (
    <div className="hand-edit">
      <pre aria-hidden>
        <Code text={`${plain}\n`} colours={colours} />
      </pre>
      <textarea
        className="mono"
        aria-label={`Contents of ${path}`}
        spellCheck={false}
        value={plain}
        onChange={(event) => onChange(afterEdit(text, event.target, original))}
      />
    </div>
  )
}
