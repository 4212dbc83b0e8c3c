import { isValidElement, type MouseEvent, type ReactNode } from 'react'
import { Streamdown, type Components, type ExtraProps, type StreamdownProps } from 'streamdown/core'
import { CodeBlock } from './CodeBlock.tsx'
import { attempt } from './errors.ts'
import { openLink } from '../host/api.ts'

interface ElementProps extends ExtraProps {
  href?: string
  src?: string
  alt?: string
  checked?: boolean
  children?: ReactNode
}

function Link({ href, children }: ElementProps): ReactNode {
  if (!href || !/^https?:\/\//i.test(href)) return <span>{children}</span>
  const open = (event: MouseEvent): void => {
    event.preventDefault()
    attempt(openLink(href))
  }
  // The window's own way with a middle click would take another machine's `localhost` for this one's.
  return (
    <a
      href={href}
      title={href}
      draggable={false}
      onClick={open}
      onAuxClick={(event) => event.button === 1 && open(event)}
    >
      {children}
    </a>
  )
}

/** Fetching an image would tell its server whatever a model put in the address. */
function ImageLink({ src, alt }: ElementProps): ReactNode {
  return <Link href={src}>[image: {alt || 'untitled'}]</Link>
}

function Fence({ children }: ElementProps): ReactNode {
  if (!isValidElement<{ className?: string; children?: string }>(children)) return null
  const { className = '', children: code = '' } = children.props
  return <CodeBlock code={code.replace(/\n$/, '')} language={className.replace('language-', '')} />
}

function TaskBox({ checked }: ElementProps): ReactNode {
  return <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'To do'} />
}

// Streamdown's own elements are styled for Tailwind, so the plain ones take their place.
const components: Components = {
  a: Link,
  img: ImageLink,
  pre: Fence,
  input: TaskBox,
  code: 'code',
  strong: 'strong',
  table: 'table',
}
const noPlugins: StreamdownProps['rehypePlugins'] = []
/** Finding the blocks takes a second parser, and pays only while the text grows. */
const asOneBlock = (text: string): string[] => [text]

export default function RenderedMarkdown({ text, streaming }: { text: string; streaming: boolean }): ReactNode {
  return (
    <Streamdown
      className="markdown"
      mode={streaming ? 'streaming' : 'static'}
      components={components}
      rehypePlugins={noPlugins}
      parseMarkdownIntoBlocksFn={streaming ? undefined : asOneBlock}
      controls={false}
    >
      {text}
    </Streamdown>
  )
}
