import { useEffect, useRef, useState, type ReactNode } from 'react'
import { afterEdit, withPlainEnds } from '../../shared/line-ends.ts'
import { Code } from '../review/Code.tsx'
import { useColours } from '../review/colours.ts'

const lineHeight = 20

interface HandEditorProps {
  path: string
  text: string
  /** The file with its markers, as the edit found it. */
  original: string
  onChange: (text: string) => void
}

function showFirstMarker(field: HTMLTextAreaElement): void {
  const offset = Math.max(field.value.search(/^<{7} /m), 0)
  field.setSelectionRange(offset, offset)
  field.scrollTop = field.value.slice(0, offset).split('\n').length * lineHeight - field.clientHeight / 3
}

/** A text field whose own letters are clear, over a coloured copy of the lines in view. */
export function HandEditor({ path, text, original, onChange }: HandEditorProps): ReactNode {
  const plain = withPlainEnds(text)
  const colours = useColours(path, plain)
  const field = useRef<HTMLTextAreaElement>(null)
  const [scroll, setScroll] = useState({ left: 0, top: 0 })
  useEffect(() => {
    if (field.current) showFirstMarker(field.current)
  }, [])

  const first = Math.max(Math.floor(scroll.top / lineHeight) - 1, 0)
  const inView = plain.split('\n').slice(first, first + Math.ceil(screen.height / lineHeight))
  const shift = { marginLeft: -scroll.left, marginTop: first * lineHeight - scroll.top }
  return (
    <div className="hand-edit" style={{ lineHeight: `${lineHeight}px` }}>
      <pre aria-hidden style={shift}>
        <Code text={inView.join('\n')} colours={colours} />
      </pre>
      <textarea
        ref={field}
        className="mono"
        aria-label={`Contents of ${path}`}
        spellCheck={false}
        wrap="off"
        value={plain}
        onChange={(event) => onChange(afterEdit(text, event.target, original))}
        onScroll={({ currentTarget }) => setScroll({ left: currentTarget.scrollLeft, top: currentTarget.scrollTop })}
      />
    </div>
  )
}
