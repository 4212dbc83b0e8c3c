import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { gigabyte } from '../../../shared/settings.ts'
import type { WorktreesContext } from '../context.ts'
import { deleteFolder, folderBytes, move, namesIn } from '../../system/folders.ts'
import { pendingSteps } from './pending.ts'

const day = 24 * 60 * 60 * 1000
const doomed = '.deleting'

/** A trash entry is named for the moment of its saving and for its id. */
export function trashName(id: string): string {
  return `${Date.now()}-${id}`
}

/** Where an entry keeps the worktree's files, and git's own state of that worktree. */
export function trashOf(ctx: WorktreesContext, saved: { readonly trash: string }): { files: string; git: string } {
  const root = join(ctx.home.trash, saved.trash)
  return { files: join(root, 'files'), git: join(root, 'git') }
}

export async function trashBytes(ctx: WorktreesContext): Promise<number> {
  let bytes = 0
  for (const name of await listEntries(ctx)) bytes += await entryBytes(ctx, name)
  return bytes
}

/** Deletes the entries that are too old, and the oldest while the trash is too big. Answers with the bytes freed. */
export async function emptyOldTrash(ctx: WorktreesContext, signal?: AbortSignal): Promise<number> {
  const { trashDays, trashGigabytes } = ctx.settings().limits
  let kept = 0
  let freed = 0
  for (const [index, name] of (await listEntries(ctx)).toReversed().entries()) {
    signal?.throwIfAborted()
    const bytes = await entryBytes(ctx, name)
    const tooOld = Date.now() - Number.parseInt(name) > trashDays * day
    // The latest stays whatever its size: its Undo may be on the screen.
    const tooBig = index > 0 && kept + bytes > trashGigabytes * gigabyte
    if (name.endsWith(doomed) || tooOld || tooBig) freed += (await deleteFromTrash(ctx, name)) ? bytes : 0
    else kept += bytes
  }
  return freed
}

/** Answers false for an entry that is gone already, or that a step under way still needs. */
export async function deleteFromTrash(ctx: WorktreesContext, name: string): Promise<boolean> {
  const path = join(ctx.home.trash, name)
  const renamed = name.endsWith(doomed) ? path : path + doomed
  // Renamed first, so that an undo finds all of an entry or none of it.
  const claimed = await ctx.worktrees.folders.run('trash', async () => {
    if (isInUse(ctx, name) || !existsSync(path)) return false
    await move(path, renamed)
    return true
  })
  if (claimed) await deleteFolder(renamed)
  return claimed
}

async function listEntries(ctx: WorktreesContext): Promise<string[]> {
  return (await namesIn(ctx.home.trash)).filter((name) => /^\d+-/.test(name))
}

function isInUse(ctx: WorktreesContext, name: string): boolean {
  return pendingSteps(ctx).some((it) => it.saved.trash === name || (it.step === 'clear' && it.present.trash === name))
}

/** A finished entry no longer changes, so it is measured once. */
async function entryBytes(ctx: WorktreesContext, name: string): Promise<number> {
  const path = join(ctx.home.trash, name)
  const note = join(path, 'bytes')
  const locked = <Result>(job: () => Promise<Result>): Promise<Result> => ctx.worktrees.folders.run('trash', job)
  const known = await locked(async () => (existsSync(note) ? readFile(note, 'utf8') : ''))
  if (known) return Number(known)
  const finished = !isInUse(ctx, name) && !name.endsWith(doomed)
  const bytes = await folderBytes(path)
  await locked(async () => {
    if (finished && existsSync(path)) await writeFile(note, String(bytes))
  })
  return bytes
}
