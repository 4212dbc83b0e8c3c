import { existsSync } from 'node:fs'
import { readRefs, synced } from '../refs.ts'
import { git, gitOn } from '../run.ts'
import { kindOf, nameOf, type GitChange } from './changes.ts'
import { findObjects } from './read.ts'

const kept = 'refs/pleach/kept/'

/** The ids that one side of these changes names. A submodule's commit is in another repository. */
export function objectsIn(changes: readonly GitChange[], side: 'before' | 'after'): string[] {
  return changes.flatMap((change) => {
    const value = change[side]
    if (value === null) return []
    if (kindOf(change) === 'stash') return nameOf(change)
    const text = kindOf(change) === 'HEAD' ? value.replace(/^\S*/, '') : value.replaceAll('\\n', ' ')
    return text.match(/(?<!160000 )\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b/g) ?? []
  })
}

/** Holds all that it takes to make or take back `changes` against `git gc`, under the context commit `id`. */
export async function keepObjects(checkout: string, id: string, changes: readonly GitChange[]): Promise<void> {
  const named = new Set([...objectsIn(changes, 'before'), ...objectsIn(changes, 'after')])
  const { blob: blobs = [], ...others } = Object.groupBy(
    (await findObjects(checkout, [...named])).values(),
    ({ type }) => type,
  )
  const objects = Object.values(others).flatMap((each = []) => each.map((object) => object.id))
  if (blobs.length > 0) {
    const input = blobs.map((blob) => `100644 blob ${blob.id}\t${blob.id}\n`).join('')
    objects.push((await git(checkout, [...synced, 'mktree'], { input })).stdout.trim())
  }
  const input = objects.map((object) => `update ${kept}${id}/${object} ${object}\n`).join('')
  if (input) await git(checkout, [...synced, 'update-ref', '--stdin'], { input })
}

/** Lets go of what was kept for these context commits. Another data folder may use the same repository. */
export async function dropObjects(repository: string, ids: readonly string[]): Promise<void> {
  if (ids.length === 0 || !existsSync(repository)) return
  const dropped = new Set(ids)
  const refs = (await readRefs(repository, ['refname'], [kept])).flat()
  const input = refs
    .filter((ref) => dropped.has(ref.split('/')[3] ?? ''))
    .map((ref) => `delete ${ref}\n`)
    .join('')
  if (input) await gitOn(repository, ['update-ref', '--stdin'], { input })
}
