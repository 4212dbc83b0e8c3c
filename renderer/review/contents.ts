import type { FileContent, FileSide } from '../../shared/files.ts'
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
