import type { Api } from '../../shared/contract/index.ts'
import type { FileChange } from '../../shared/files.ts'
import { mayHoldRenames, withRenamesOf } from '../../shared/renames.ts'
import { fileLines } from './format.ts'

/** The lines for a commit's files. Only its diff knows of renames, so that is read where there may be one. */
export async function changedFileLines(
  api: Api,
  { id, files, expired }: { id: string; files: readonly FileChange[]; expired?: boolean },
): Promise<string[]> {
  if (expired || !mayHoldRenames(files)) return fileLines(files)
  return fileLines(withRenamesOf((await api.review.diff({ scope: { type: 'commit', id } })).files, files))
}
