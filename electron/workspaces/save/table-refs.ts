import { existsSync } from 'node:fs'
import { readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { readRefs } from '../../git/refs.ts'
import { gitOn } from '../../git/run.ts'
import { findObjects } from '../../git/state/read.ts'

// With a reftable, CHERRY_PICK_HEAD and a worktree's other refs are no files that could be moved to the trash and back.
// They go there as a list. `entry` is git's folder for the worktree.

const tableRefsFile = 'pleach-refs'
const ofOneWorktree = /^(?!HEAD$)[A-Z_]+$|^refs\/(bisect|rewritten|worktree)\//

/** The worktree's own refs and their objects. None where refs are files. */
export async function readTableRefs(entry: string): Promise<Map<string, string>> {
  if (!existsSync(join(entry, 'reftable'))) return new Map()
  const listed = await readRefs(entry, ['refname', 'objectname'], ['--include-root-refs'])
  return new Map(listed.flatMap(([name = '', id = '']) => (ofOneWorktree.test(name) ? [[name, id]] : [])))
}

/** Lists them in `folder`. After a crash the first list stays, since some of its refs may be gone by then. */
export async function listTableRefs(entry: string, folder: string, refs: Map<string, string>): Promise<void> {
  const list = join(folder, tableRefsFile)
  if (refs.size === 0 || (folder !== entry && existsSync(list))) return
  await writeFile(`${list}.new`, JSON.stringify([...refs]), { flush: true })
  await rename(`${list}.new`, list)
}

export async function deleteTableRefs(entry: string, names: readonly string[]): Promise<void> {
  await update(
    entry,
    names.map((name) => `delete ${name}`),
  )
}

/** Sets the refs that `folder` lists, as far as git still has their objects. */
export async function restoreTableRefs(checkout: string, entry: string, folder: string): Promise<void> {
  const list = join(folder, tableRefsFile)
  if (!existsSync(list)) return
  const refs = JSON.parse(await readFile(list, 'utf8')) as [name: string, id: string][]
  const present = await findObjects(
    checkout,
    refs.map(([, id]) => id),
  )
  await update(
    entry,
    refs.filter(([, id]) => present.has(id)).map(([name, id]) => `update ${name} ${id}`),
  )
  await rm(list)
}

async function update(entry: string, commands: readonly string[]): Promise<void> {
  if (commands.length > 0)
    await gitOn(entry, ['update-ref', '--no-deref', '--stdin'], { input: `${commands.join('\n')}\n` })
}
