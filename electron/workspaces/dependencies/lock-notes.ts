import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pickBy, uniq } from 'es-toolkit'
import type { InstallOffer } from '../../../shared/projects.ts'
import type { Db } from '../../db/database.ts'
import type { LockNotes } from '../../db/dependencies.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { statOf } from '../../snapshots/disk.ts'
import { childOf, nameOf, parentOf } from '../../snapshots/paths.ts'
import { quoteWord } from '../../system/shell-words.ts'
import { installedAt, installers } from './installers.ts'

function digestOf(root: string, path: string): string | null {
  const file = join(root, path)
  return statOf(file)?.isFile() ? hash('sha256', readFileSync(file)) : null
}

/** The notes that no install has overtaken, whoever ran it. */
function standing(db: Db, { id, directory }: WorkspaceRecord): LockNotes['locks'] {
  const holds = ({ at }: { at: number }, path: string): boolean =>
    Math.floor(installedAt(join(directory, parentOf(path)), nameOf(path))) <= at
  return pickBy(db.lockNotes.find(id)?.locks ?? {}, holds) as LockNotes['locks']
}

function notesOn(root: string, paths: readonly string[]): LockNotes['locks'] {
  return Object.fromEntries(paths.map((path) => [path, { digest: digestOf(root, path), at: Date.now() }]))
}

/** Before an operation writes `paths`: remembers the lock files among them, as they were installed. */
export function noteLocks(db: Db, workspace: WorkspaceRecord, paths: readonly string[]): boolean {
  const changing = paths.filter((path) => installers.has(nameOf(path)))
  if (changing.length === 0) return false
  const locks = { ...notesOn(workspace.directory, changing), ...standing(db, workspace) }
  db.lockNotes.put({ id: workspace.id, locks, failure: null })
  return true
}

/** After a copy into `folders`: what is installed there goes with the parent's lock files, or with those that it lags behind. */
export function noteCopiedLocks(db: Db, worktree: WorkspaceRecord, parent: string, folders: ReadonlySet<string>): void {
  const record = db.workspaces.at(parent)
  const lagging = record ? standing(db, record) : {}
  const paths = [...folders].flatMap((folder) => [...installers.keys()].map((name) => childOf(folder, name)))
  const notes = Object.entries(notesOn(parent, paths))
    .map(([path, note]) => [path, { ...note, digest: (lagging[path] ?? note).digest }] as const)
    .filter(([path, { digest }]) => digest !== digestOf(worktree.directory, path))
  const others = pickBy(standing(db, worktree), (_, path) => !paths.includes(path)) as LockNotes['locks']
  db.lockNotes.put({ id: worktree.id, locks: { ...others, ...Object.fromEntries(notes) }, failure: null })
}

/** Null while what is installed agrees with the lock files, as far as Pleach knows. */
export function installOffer(db: Db, workspace: WorkspaceRecord): InstallOffer | null {
  const { id, directory } = workspace
  const due = Object.entries(standing(db, workspace)).flatMap(([path, { digest }]) => {
    const [folder, name] = [parentOf(path), nameOf(path)]
    const command = installers.get(name)?.command(join(directory, folder))
    // Further down, one that was never installed is more likely an example or a test's.
    const isInUse = folder === '' || installedAt(join(directory, folder), name) > 0
    if (!command || !isInUse || [digest, null].includes(digestOf(directory, path))) return []
    return { path, command: folder ? `(cd ${quoteWord(`./${folder}`)} && ${command})` : command }
  })
  if (due.length === 0) return null
  const command = uniq(due.map((each) => each.command)).join(' && ')
  return { lockFiles: due.map(({ path }) => path), command, failure: db.lockNotes.get(id).failure }
}
