import {
  Bot,
  Brain,
  Camera,
  Circle,
  CircleCheck,
  CircleDot,
  FilePen,
  FilePlus,
  FileText,
  FileX,
  GitMerge,
  Globe,
  ListChecks,
  MessageCircleQuestion,
  MessageSquareReply,
  Search,
  SearchCode,
  SquareTerminal,
  Wrench,
  type LucideIcon,
} from 'lucide-react'
import { memo, type ReactNode } from 'react'
import { answerForUser } from '../../shared/answers.ts'
import type { Part, ToolPart } from '../../shared/messages.ts'
import { proposedPlan } from '../../shared/proposed-plan.ts'
import { Markdown } from '../ui/Markdown.tsx'
import { Badge, Notice } from '../ui/marks.tsx'
import { Output } from '../ui/Output.tsx'
import { Spinner } from '../ui/states.tsx'
import { Diff } from './Diff.tsx'
import { Screenshot } from './Screenshot.tsx'
import { Step } from './Step.tsx'

const tools = new Map<string, { label: string; icon: LucideIcon }>([
  ['read', { label: 'Read', icon: FileText }],
  ['write', { label: 'Write', icon: FilePlus }],
  ['edit', { label: 'Edit', icon: FilePen }],
  ['apply_patch', { label: 'Patch', icon: FilePen }],
  ['glob', { label: 'Find', icon: Search }],
  ['grep', { label: 'Search', icon: Search }],
  ['lookup', { label: 'Look up', icon: Search }],
  ['shell', { label: 'Run', icon: SquareTerminal }],
  ['check', { label: 'Check', icon: CircleCheck }],
  ['bisect', { label: 'Bisect', icon: SearchCode }],
  ['screenshot', { label: 'Screenshot', icon: Camera }],
  ['web_fetch', { label: 'Fetch', icon: Globe }],
  ['spawn_agent', { label: 'Spawn', icon: Bot }],
  ['sub_agent', { label: 'Sub-agent', icon: Bot }],
  ['todo', { label: 'To do', icon: ListChecks }],
  ['ask_user', { label: 'Ask', icon: MessageCircleQuestion }],
  ['merge_branches', { label: 'Merge', icon: GitMerge }],
  // The kinds of another agent's calls.
  ['execute', { label: 'Run', icon: SquareTerminal }],
  ['search', { label: 'Search', icon: Search }],
  ['fetch', { label: 'Fetch', icon: Globe }],
  ['delete', { label: 'Delete', icon: FileX }],
  ['move', { label: 'Move', icon: FilePen }],
  ['think', { label: 'Think', icon: Brain }],
  ['image', { label: 'Image', icon: Camera }],
  ['other', { label: 'Tool', icon: Wrench }],
])

const worded = ['read', 'edit', 'delete', 'move', 'search', 'fetch']
const ownVerb = /^(Read|Edit|Write|Delete|Move|Search|Find|List|Fetch) (.+)$/s

const planIcons = { pending: Circle, in_progress: CircleDot, completed: CircleCheck }

/** Arguments with their text as it is, which JSON would fill with escapes. */
function describeInput(input: unknown): string {
  if (typeof input !== 'object' || input === null) return typeof input === 'string' ? input : ''
  return Object.entries(input)
    .map(([name, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value)
      return `${name}:${text.includes('\n') ? '\n' : ' '}${text}`
    })
    .join('\n')
}

/** Another agent's title may begin with a verb of its own, as in "Write notes.txt". That is then the label. */
function headingOf({ name, title }: ToolPart): { label: string; icon: LucideIcon; detail: string | undefined } {
  const known = tools.get(name) ?? { label: name, icon: Wrench }
  const [, verb, rest] = (worded.includes(name) && ownVerb.exec(title)) || []
  return { ...known, label: verb ?? known.label, detail: rest ?? (title === name ? undefined : title) }
}

function ToolCall({ part }: { part: ToolPart }): ReactNode {
  const { name, title, input, status, output, isDiff } = part
  const { label, icon: Icon, detail } = headingOf(part)
  const described = describeInput(input)
  const hasRun = status !== 'pending' && status !== 'denied'
  const outside = name === 'shell' && hasRun && (input as { outside?: unknown } | null)?.outside
  const badge = (
    <>
      {typeof outside === 'string' && outside !== '' && (
        <Badge tone="warning" title={outside}>
          Outside the sandbox
        </Badge>
      )}
      {status === 'failed' ? <Badge tone="danger">Failed</Badge> : status === 'denied' && <Badge>Denied</Badge>}
    </>
  )
  return (
    <Step
      icon={status === 'running' ? <Spinner /> : <Icon />}
      label={label}
      detail={detail}
      badge={badge}
      unfolded={status === 'running' && output !== ''}
    >
      {described && status !== 'running' && !isDiff && (
        <pre className="output muted" tabIndex={0}>
          {described}
        </pre>
      )}
      {output &&
        (isDiff ? (
          <Diff label={`Changes of ${detail ?? title}`} text={output} />
        ) : (
          <Output label={`Output of ${title}`} text={output} />
        ))}
    </Step>
  )
}

/** What the model put to the user stays readable, with the answer. */
function Exchange({ label, text, part }: { label: string; text: string; part: ToolPart }): ReactNode {
  return (
    <section className="card exchange" aria-label={label}>
      <Markdown text={text} streaming={false} />
      {part.output && <p className="muted small">{answerForUser(part.output)}</p>}
    </section>
  )
}

function ToolPartView({ part }: { part: ToolPart }): ReactNode {
  const plan = proposedPlan(part)
  if (plan) return <Exchange label="Proposed plan" text={plan} part={part} />
  if (part.name === 'ask_user' && part.status === 'done')
    return <Exchange label="Question" text={part.title} part={part} />
  // The list, or the question's card, is on show.
  return ['todo', 'ask_user'].includes(part.name) && part.status !== 'failed' ? null : <ToolCall part={part} />
}

interface PartViewProps {
  part: Part
  streaming: boolean
  /** The user's own command: its output needs no heading. */
  bare: boolean
}

export const PartView = memo(function PartView({ part, streaming, bare }: PartViewProps): ReactNode {
  if (part.type === 'text') return part.text.trim() && <Markdown text={part.text} streaming={streaming} />
  if (part.type === 'notice') return <Notice>{part.text}</Notice>
  if (part.type === 'tool')
    return bare ? (
      part.output.trim() && <Output label="Output" text={part.output} />
    ) : (
      <>
        <ToolPartView part={part} />
        {part.image && <Screenshot image={part.image} title={part.title} />}
      </>
    )
  if (part.type === 'news') {
    return (
      <Step icon={<MessageSquareReply />} label="Heard" detail={part.text.split(/\.\s/, 1)[0]}>
        <Output label="What the agent was told" text={part.text} />
      </Step>
    )
  }
  if (part.type === 'reasoning') {
    return (
      part.text.trim() && (
        <Step icon={<Brain />} label="Reasoning" unfolded={streaming}>
          <div className="muted">
            <Markdown text={part.text} streaming={streaming} />
          </div>
        </Step>
      )
    )
  }
  if (part.entries.length === 0) return null
  return (
    <ul className="card plan" aria-label="Plan">
      {part.entries.map(({ text, status }, index) => {
        const Icon = planIcons[status]
        return (
          <li key={index} className={`row ${status}`}>
            <Icon role="img" aria-label={status.replace('_', ' ')} />
            {text}
          </li>
        )
      })}
    </ul>
  )
})
