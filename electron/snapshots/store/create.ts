import { mkdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { writeDurably } from './durable-files.ts'

// A project without commits has its worktrees here, so the user's own git commands run in the store too.
const config = `[core]
\trepositoryformatversion = 0
\tbare = true
[gc]
\tauto = 0
\tpruneExpire = never
[maintenance]
\tauto = false
`

const rawBytes = '* -text -eol -crlf -ident -filter -working-tree-encoding\n'

/** Pleach's own merges mark conflicts with lines so long that no file's text is taken for one. */
export const markerSize = 47
export const mergeAttributes = 'info/merge-attributes'

/** Makes the bare repository, or those parts of it that are missing or empty. */
export async function createStore(directory: string): Promise<void> {
  for (const folder of ['drafts', 'objects/pack', 'refs/heads']) mkdirSync(join(directory, folder), { recursive: true })
  const files = {
    config,
    'info/attributes': rawBytes,
    [mergeAttributes]: `* conflict-marker-size=${markerSize}\n`,
    HEAD: 'ref: refs/heads/main\n',
  }
  await Promise.all(
    Object.entries(files).map(async ([name, text]) => {
      const file = join(directory, name)
      if (!statSync(file, { throwIfNoEntry: false })?.size) await writeDurably(directory, file, text)
    }),
  )
}
