import { hash } from 'node:crypto'
import { attempt } from 'es-toolkit'
import { namedPath, realPathOf } from './paths.ts'
import type { Call } from './tool.ts'

/** Notes what the model saw of a file, so that it cannot write over a change that it has not seen. */
export function noteSeen({ seenFiles, host }: Call, path: string, bytes: Buffer): void {
  seenFiles[path] = hash('sha256', bytes)
  host.sawFile(path, seenFiles[path])
}

export function changedSinceSeen({ seenFiles }: Call, path: string, bytes: Buffer): boolean {
  return path in seenFiles && seenFiles[path] !== hash('sha256', bytes)
}

/**
 * Whether the model has the file's text before it. A digest alone does not say so: an edit leaves one too, and it
 * outlives a rewind or a compaction that took the reading away.
 */
export function hasRead(call: Call, path: string): boolean {
  const { seenFiles, job, reply } = call
  const parts = [
    ...job.messages.flatMap((message) => (message.role === 'assistant' ? message.parts : [])),
    ...reply.parts,
  ]
  // The title of these tools is their path, which may since have come to lead nowhere.
  const leadsHere = (title: string): boolean => attempt(() => realPathOf(namedPath(call, title)))[1] === path
  return (
    path in seenFiles &&
    parts.some(
      (part) =>
        part.type === 'tool' &&
        part.status === 'done' &&
        ['read', 'write'].includes(part.name) &&
        leadsHere(part.title),
    )
  )
}
