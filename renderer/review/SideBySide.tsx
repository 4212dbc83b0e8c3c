import type { ReactNode } from 'react'
import type { FileContent, FileSide } from '../../shared/files.ts'
import { formatBytes } from '../ui/format.ts'
import { Code } from './Code.tsx'
import { useColours } from './colours.ts'
import { formatMode } from './contents.ts'

const longestShown = 20_000

export interface SideProps {
  path: string
  label: string
  side: FileSide
  content: FileContent | null
  chosen?: boolean
}

function Text({ path, text }: { path: string; text: string }): ReactNode {
  const shown = text.length > longestShown ? `${text.slice(0, longestShown)}\n…` : text
  return (
    <pre tabIndex={0}>
      <Code text={shown} colours={useColours(path, shown)} />
    </pre>
  )
}

function Body({ path, label, side, content }: SideProps): ReactNode {
  if (!side) return <p className="muted">No such file</p>
  if (!content) return <p className="muted">A folder</p>
  if (content.type === 'image') return <img src={content.dataUrl} alt={label} />
  if (content.type === 'binary') return <p className="muted">Binary file</p>
  if (content.type === 'huge') return <p className="muted">Too large to show</p>
  if (side.kind === 'link') return <p className="muted">A link to {content.text}</p>
  if (content.size === 0) return <p className="muted">Empty file</p>
  return <Text path={path} text={content.text} />
}

/** Whole versions of a file, for what has no lines to compare. */
export function SideBySide({ sides }: { sides: readonly SideProps[] }): ReactNode {
  return (
    <div className="side-by-side" tabIndex={0}>
      {sides.map((props, index) => (
        <figure key={index} data-chosen={props.chosen}>
          <figcaption className="row">
            <span className="grow truncate">{props.label}</span>
            {props.content && <span className="muted">{formatBytes(props.content.size)}</span>}
            {props.side && props.side.kind !== 'link' && (
              <span className="muted">mode {formatMode(props.side.mode)}</span>
            )}
          </figcaption>
          <Body {...props} />
        </figure>
      ))}
    </div>
  )
}
