import { sample } from 'es-toolkit'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { PleachError } from '../../../shared/errors.ts'
import { readRefs } from '../../git/refs.ts'
import { findEntry } from '../../git/worktree-list.ts'

const tries = 26

const adjectives = `amber bold brisk calm clear crisp dappled early eager fair fleet gentle golden hardy keen leafy
  lively lofty mellow misty mossy nimble quiet rapid russet shady silver spry still sunny tidy wild`.split(/\s+/)

const nouns = `alder ash aspen beech birch bramble briar cedar cherry clover elder elm fern hawthorn hazel heather
  holly hornbeam ivy juniper larch laurel linden maple medlar myrtle oak poplar quince rowan willow yew`.split(/\s+/)

/** A name that is safe as a folder and in a branch on every platform; empty if nothing of it is left. */
function slugify(name: string): string {
  const words =
    name
      .normalize('NFC')
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? []
  const slug = Array.from(words.join('-')).slice(0, 48).join('').replace(/-$/, '')
  // Windows keeps these for devices.
  return /^(con|prn|aux|nul|(com|lpt)\d)$/.test(slug) ? `${slug}-worktree` : slug
}

export async function isBranchFree(repository: string, branch: string): Promise<boolean> {
  // The pattern also matches the branches below this name, which would be in its way as well.
  return (await readRefs(repository, ['refname'], [`refs/heads/${branch}`])).length === 0
}

/** A name whose folder in `parent` and whose branch are both free. `branch` fixes the branch. */
export async function pickName(
  repository: string,
  parent: string,
  wanted: { readonly name?: string; readonly branch?: string },
): Promise<{ name: string; directory: string; branch: string }> {
  const slug = slugify(wanted.name ?? '')
  for (let attempt = 0; attempt < tries; attempt++) {
    const name = slug && attempt === 0 ? slug : [slug, sample(adjectives), sample(nouns)].filter(Boolean).join('-')
    const directory = join(parent, name)
    const branch = wanted.branch ?? `pleach/${name}`
    // Git holds on to the place of a worktree whose folder was deleted by hand.
    const isTaken = existsSync(directory) || (await findEntry(repository, directory))
    if (!isTaken && (await isBranchFree(repository, branch))) return { name, directory, branch }
  }
  throw new PleachError(
    'WorktreeNameGenerationFailedError',
    `Cannot name a worktree in ${parent}: the folder or the branch was taken in each of ${tries} tries. Give another name, or remove some worktrees.`,
  )
}
