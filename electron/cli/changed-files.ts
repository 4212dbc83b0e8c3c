import type { Api } from '../../shared/contract/index.ts'
import type { FileChange } from '../../shared/files.ts'
import { foldRenames } from '../../shared/renames.ts'
import { fileLines } from './format.ts'

/** The lines for a commit's files. Only its diff knows of renames, so that is read where there may be one. */
export async function changedFileLines(
  api: Api,
  { id, files, expired }: { id: string; files: readonly FileChange[]; expired?: boolean },
): Promise<string[]> {
  const changes = new Set(files.map(({ change }) => change))
  if (expired || !changes.has('added') || !changes.has('deleted')) return fileLines(files)
  const diff = foldRenames((await api.review.diff({ scope: { type: 'commit', id } })).files)
  const origins = new Map(diff.map(({ path, renamedFrom }) => [path, renamedFrom]))
  const gone = new Set(origins.values())
  return fileLines(
    files.filter(({ path }) => !gone.has(path)).map((file) => ({ ...file, renamedFrom: origins.get(file.path) })),
  )
}
