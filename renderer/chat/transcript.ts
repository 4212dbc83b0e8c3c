import type { PleachEvent } from '../../shared/events.ts'
import type { Part } from '../../shared/messages.ts'
import { appendToPart } from '../../shared/streaming.ts'
import type { Commit } from '../../shared/sessions.ts'

/** The newest commits of a branch's chat, oldest first. */
export interface Transcript {
  readonly commits: readonly Commit[]
  /** Older commits exist that are not loaded. */
  readonly more: boolean
}

function withPart(
  transcript: Transcript,
  commitId: string,
  index: number,
  change: (part?: Part) => Part | undefined,
): Transcript {
  const place = transcript.commits.findLastIndex(({ id }) => id === commitId)
  const commit = transcript.commits[place]
  const part = commit && index <= commit.parts.length && change(commit.parts[index])
  if (!commit || !part) return transcript
  return {
    ...transcript,
    commits: transcript.commits.with(place, { ...commit, parts: commit.parts.toSpliced(index, 1, part) }),
  }
}

function streamedLength(part: Part): number {
  if (part.type === 'plan') return 0
  return part.type === 'tool' ? part.output.length : part.text.length
}

/** `transcript` after `event`. An event that it already reflects does no harm. */
export function applyEvent(transcript: Transcript, branchId: string, { type, properties }: PleachEvent): Transcript {
  const { commits } = transcript
  switch (type) {
    case 'commit.changed': {
      const { commit, bare } = properties
      const place = commits.findLastIndex(({ id }) => id === commit.id)
      const known = commits[place]
      if (known) {
        const changed = bare ? { ...commit, parts: known.parts, images: known.images } : commit
        return { ...transcript, commits: commits.with(place, changed) }
      }
      const follows = !bare && commit.branchId === branchId && commit.parentIds[0] === commits.at(-1)?.id
      return follows ? { ...transcript, commits: [...commits, commit] } : transcript
    }
    case 'part.changed':
      return withPart(transcript, properties.commitId, properties.index, () => properties.part)
    case 'part.appended':
      return withPart(transcript, properties.commitId, properties.index, (part) => {
        const known = part && Math.max(streamedLength(part) - properties.offset, 0)
        return part && appendToPart(part, properties.text.slice(known))
      })
    default:
      return transcript
  }
}
