import { processFile, type FileDiffMetadata } from '@pierre/diffs'
import { Virtualizer, WorkerPoolContext } from '@pierre/diffs/react'
import { getOrCreateWorkerPoolSingleton } from '@pierre/diffs/worker'
import { useState, type ReactNode } from 'react'
import { createStore } from 'zustand'
import { api } from '../host/api.ts'
import { attempt } from '../ui/errors.ts'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { goToWriter, type BlamedDiff } from './blame.ts'
import type { LinePlace } from './diff-rows.ts'
import { DiffLines } from './DiffLines.tsx'
import { LineAuthor, type Pointed } from './LineAuthor.tsx'

/** Something to show under a line. */
export interface LineNote extends LinePlace {
  readonly content: ReactNode
}

export interface LineExtras {
  /** For a column too narrow to split. */
  alwaysUnified?: boolean
  notes?: readonly LineNote[]
  /** Called for Enter, and for a click on a line's number or its plus button. */
  onComment?: (place: LinePlace, text: string) => void
}

interface TextDiffProps extends LineExtras, BlamedDiff {
  before: string
  after: string
}

/** Files are highlighted whole and in turn, so a longer one would keep the next waiting. */
const longestHighlighted = 600_000

const highlighter = getOrCreateWorkerPoolSingleton({
  poolOptions: {
    workerFactory: () => new Worker(new URL('./diff-worker.ts', import.meta.url), { type: 'module' }),
    poolSize: 1,
    totalASTLRUCacheSize: 20,
  },
  highlighterOptions: {
    theme: { light: 'github-light-high-contrast', dark: 'github-dark-high-contrast' },
    // The content policy forbids WebAssembly.
    preferredHighlighter: 'shiki-js',
  },
})

/** Git matches the lines: the library would do it on this thread, and take minutes over a rewritten lock file. */
async function compare(cacheKey: string, { projectId, file, before, after }: TextDiffProps): Promise<FileDiffMetadata> {
  const name = file.path
  const blobs = { before: file.before?.blob ?? null, after: file.after?.blob ?? null }
  const hunks = await api.review.textDiff({ projectId, ...blobs })
  const sides = { oldFile: { name, contents: before }, newFile: { name, contents: after } }
  const diff = processFile(`--- file\n+++ file\n${hunks}`, { ...sides, cacheKey, isGitDiff: false, throwOnError: true })
  if (!diff) throw new Error(`Cannot read the differences in ${name}.`)
  const type = blobs.before === null ? 'new' : blobs.after === null ? 'deleted' : 'change'
  return { ...diff, name, type, ...(before.length + after.length > longestHighlighted && { lang: 'text' }) }
}

function Lines({ diff, ...props }: TextDiffProps & { diff: FileDiffMetadata }): ReactNode {
  const [pointed] = useState((): Pointed => createStore(() => ({})))
  return (
    <WorkerPoolContext value={highlighter}>
      <Virtualizer className="text-diff">
        <DiffLines diff={diff} pointed={pointed} onTrace={(place) => attempt(goToWriter(props, place))} {...props} />
      </Virtualizer>
      <LineAuthor diff={props} pointed={pointed} />
    </WorkerPoolContext>
  )
}

export default function TextDiff(props: TextDiffProps): ReactNode {
  const { file } = props
  const key = JSON.stringify([file.path, file.before?.blob, file.after?.blob])
  return <Loaded load={useLoad(key, () => compare(key, props))}>{(diff) => <Lines diff={diff} {...props} />}</Loaded>
}
