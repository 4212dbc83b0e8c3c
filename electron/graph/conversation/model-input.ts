import type { ContextMessage, Image, Part } from '../../../shared/messages.ts'
import { replyMessages, told } from '../../../shared/reply-messages.ts'
import { jumpsOf, type CommitOf, type CommitRecord } from '../../db/commits.ts'
import { listFiles } from '../file-lists.ts'

export interface SourcedMessage {
  readonly commitId: string
  readonly message: ContextMessage
}

export type ReadContent = (commitId: string) => { readonly parts: readonly Part[]; readonly images: Image[] }

const longestOutput = 8000

/**
 * The model's input, as a pure function of a conversation, oldest first. Only what the line itself records counts, so
 * a later revert or pin never changes what an earlier commit saw.
 */
export function buildModelInput(line: readonly CommitRecord[], read: ReadContent): SourcedMessage[] {
  const marks = new Map(line.flatMap((commit) => Object.entries(commit.marks)))
  const inForce = (commit: CommitRecord): boolean => !marks.get(commit.id)?.reverted
  const start = line.findLastIndex(
    (commit) => commit.kind === 'compaction' && commit.status === 'done' && inForce(commit),
  )
  const compaction = line[start]
  const kept = line.filter((commit) => compaction?.kind === 'compaction' && compaction.keptIds.includes(commit.id))
  const compactions = new Set(line.filter((commit) => commit.kind === 'compaction').map(({ id }) => id))
  // What a merge or a compaction told the model leaves with its undo. What was done to the files stays on record.
  const isSilent = (commit: CommitRecord): boolean =>
    commit.kind === 'revert'
      ? compactions.has(commit.targetId)
      : (commit.kind === 'merge' || commit.kind === 'compaction') && !inForce(commit)
  return [...kept, ...line.slice(Math.max(start, 0))]
    .filter((commit) => !isSilent(commit))
    .flatMap((commit) => messagesOf(commit, read).map((message) => ({ commitId: commit.id, message })))
}

export function messagesOf(commit: CommitRecord, read: ReadContent): ContextMessage[] {
  if (commit.kind === 'turn') return [...commit.news.map(told), ...messagesOfTurn(commit, read)]
  if (!commit.narration) return []
  // The model never saw the turns that a jump leaves, so their files are nothing to it.
  const hasFiles = commit.kind !== 'compaction' && !jumpsOf(commit).conversation
  return [told(hasFiles ? `${commit.narration}\n\nFiles that changed: ${listFiles(commit.files)}` : commit.narration)]
}

function messagesOfTurn(commit: CommitOf<'turn'>, read: ReadContent): ContextMessage[] {
  if (commit.agent === 'command') {
    const ending = commit.error ?? (commit.status === 'done' ? '' : 'It was interrupted.')
    const lines = [`The user ran a command: ${commit.prompt.slice(1)}`, commit.text.slice(-longestOutput), ending]
    return [
      told(
        [
          ...lines.filter(Boolean),
          `Files that changed: ${listFiles(commit.files)}`,
          ...commit.git.map((line) => `In git: ${line}`),
        ].join('\n'),
      ),
    ]
  }
  const { parts, images } = read(commit.id)
  return [
    commit.narration ? told(commit.narration) : { role: 'user', text: commit.expansion ?? commit.prompt, images },
    ...replyMessages(parts.filter(isForModel).map(withResult)),
  ]
}

function isForModel(part: Part): boolean {
  return part.type === 'text' ? part.text.trim() !== '' : part.type !== 'plan' && part.type !== 'notice'
}

/** Gives a tool call that never ended a result, as every provider demands. */
export function withResult(part: Part): Part {
  if (part.type !== 'tool' || (part.status !== 'pending' && part.status !== 'running')) return part
  const ending =
    part.status === 'pending'
      ? 'The turn ended before this call ran.'
      : 'The turn ended while this call ran, so it may have done part of its work.'
  return {
    ...part,
    status: 'failed',
    output: [part.output.slice(-longestOutput), ending].filter(Boolean).join('\n'),
  }
}

/** A rough count for text that no provider has counted: four characters a token, and a flat rate for an image. */
export function estimateTokens(message: ContextMessage | string): number {
  if (typeof message === 'string') return Math.ceil(message.length / 4)
  const images = message.role === 'user' ? message.images : message.parts.filter((part) => 'image' in part)
  return estimateTokens(asProse(message)) + images.length * 1500
}

/** A message as plain text, with each tool call's input and output cut to `toolLength`. */
export function asProse(message: ContextMessage, toolLength = Infinity): string {
  if (message.role === 'user') return `User: ${message.text}`
  const lines = message.parts.flatMap((part) => {
    if (part.type === 'text') return [`Assistant: ${part.text}`]
    if (part.type !== 'tool') return []
    const input = JSON.stringify(part.input ?? {}).slice(0, toolLength)
    return [`Tool ${part.name} ${input} (${part.status}): ${part.output.slice(0, toolLength)}`]
  })
  return lines.join('\n')
}
