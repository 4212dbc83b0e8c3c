import type { BlockContent, Heading, List, Nodes, Paragraph, RootContent } from 'mdast'
import { remark } from 'remark'
import remarkGfm from 'remark-gfm'
import type { Part } from '../../shared/messages.ts'
import { proposedPlan } from '../../shared/proposed-plan.ts'
import type { Branch, Commit, Session } from '../../shared/sessions.ts'
import { oneLine, plainText } from '../system/plain-text.ts'

const markdown = remark().use(remarkGfm, { tablePipeAlign: false }).data('settings', { bullet: '-' })

/** Built as a tree, so that no title, name or reply can become markup of the document around it. */
export function sessionAsMarkdown(session: Session, branches: readonly Branch[], commits: readonly Commit[]): string {
  const sections = branches.flatMap((branch) => [
    heading(2, branch.label),
    ...commits.filter(({ branchId, kind }) => branchId === branch.id && kind !== 'root').flatMap(commitBlocks),
  ])
  return markdown.stringify({ type: 'root', children: [heading(1, session.title), ...sections] })
}

function commitBlocks(commit: Commit): RootContent[] {
  const marks = [commit.reverted && 'reverted', commit.status !== 'done' && commit.status].filter(Boolean).join(', ')
  const blocks: RootContent[] = [heading(3, `${commit.title}${marks && ` (${marks})`}`)]
  if (commit.kind === 'turn') {
    if (commit.prompt) blocks.push({ type: 'blockquote', children: paragraphs(commit.prompt) })
    blocks.push(...commit.parts.flatMap(partBlocks))
  } else {
    blocks.push(...reply(commit.text), ...commit.merged.flatMap(({ context }) => reply(context)))
  }
  if (commit.error) blocks.push(...paragraphs(`Error: ${commit.error}`))
  const files = commit.files.map(({ path, change }) => ({ text: `${path} (${change})` }))
  return files.length > 0 ? [...blocks, paragraph('Files:'), list(files)] : blocks
}

function partBlocks(part: Part): RootContent[] {
  if (part.type === 'reasoning') return []
  if (part.type === 'text') return reply(part.text)
  const plan = proposedPlan(part)
  if (plan) return [...reply(plan), ...(part.type === 'tool' ? paragraphs(part.output) : [])]
  if (part.type === 'tool') return [code(`${part.name}: ${part.title}\n${part.output}`)]
  if (part.type !== 'plan') return paragraphs(part.text)
  return [list(part.entries.map(({ text, status }) => ({ text, checked: status === 'completed' })))]
}

/** A model's Markdown keeps its formatting. */
function reply(written: string): RootContent[] {
  const text = plainText(written)
  if (isDegenerate(text)) return [code(text)]
  return markdown.parse(text).children.map((node) => inert(node, 'root') as RootContent)
}

/** A model that repeats itself can nest thousands of marks, which would take the parser minutes. */
function isDegenerate(text: string): boolean {
  return text.length > 100_000 || text.split(/[*_~[]/).length > 1000 || /^[\t >*+\-\d.)]{300}/m.test(text)
}

/** As in the window: HTML shows as it was written, no image loads, and a link can only be a web or mail address. */
function inert(node: Nodes, parent: Nodes['type']): Nodes {
  if (node.type === 'html') {
    const isBlock = ['root', 'blockquote', 'listItem', 'footnoteDefinition'].includes(parent)
    return isBlock ? paragraph(node.value) : { type: 'text', value: node.value }
  }
  if ('url' in node && !/^(https?|mailto):/i.test(node.url)) node.url = ''
  if (node.type === 'image' || node.type === 'imageReference') {
    const children = [{ type: 'text' as const, value: node.alt || 'image' }]
    return node.type === 'image' ? { ...node, type: 'link', children } : { ...node, type: 'linkReference', children }
  }
  // Below the heading of its turn.
  if (node.type === 'heading') node.depth = Math.min(node.depth + 3, 6) as Heading['depth']
  if ('children' in node) Object.assign(node, { children: node.children.map((child) => inert(child, node.type)) })
  return node
}

function heading(depth: Heading['depth'], text: string): Heading {
  return { type: 'heading', depth, children: [{ type: 'text', value: oneLine(text) }] }
}

function paragraph(value: string): Paragraph {
  return { type: 'paragraph', children: [{ type: 'text', value }] }
}

function paragraphs(text: string): BlockContent[] {
  return plainText(text)
    .trim()
    .split(/\r?\n(?:\r?\n)+/)
    .map(paragraph)
}

function code(text: string): BlockContent {
  return { type: 'code', value: plainText(text).trimEnd() }
}

function list(items: readonly { text: string; checked?: boolean }[]): List {
  const children = items.map(({ text, checked }) => ({
    type: 'listItem' as const,
    checked,
    children: [paragraph(oneLine(text))],
  }))
  return { type: 'list', spread: false, children }
}
