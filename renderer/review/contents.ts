import type { DiffScope } from '../../shared/contract/commits.ts'
import type { FileContent, FileDiff, FileSide } from '../../shared/files.ts'
import { foldRenames } from '../../shared/renames.ts'
import { api } from '../host/api.ts'
import { useLoad, type Load } from '../ui/use-load.ts'

/** Null stands for a side with no bytes: an absent file, or a folder. */
type Contents = (FileContent | null)[]

export function useContents(projectId: string, sides: readonly FileSide[]): Load<Contents> {
  const blobs = sides.map((side) => side?.blob)
  return useLoad(blobs.join(), () =>
    Promise.all(blobs.map(async (blob) => (blob ? api.review.content({ projectId, blob }) : null))),
  )
}

export function formatMode(mode: number): string {
  return (mode & 0o7777).toString(8)
}

/** A scope's files, with each rename as one. */
export async function readDiff(scope: DiffScope): Promise<{ projectId: string; files: FileDiff[] }> {
  const { projectId, files } = await api.review.diff({ scope })
  return { projectId, files: foldRenames(files) }
}
