import { lstatSync, readlinkSync } from 'node:fs'
import { basename } from 'node:path'
import { isPlainEdit } from '../../approval-rules.ts'
import { secretMask } from '../../secrets.ts'
import { decode, emptyFile, encode, type TextFile } from '../../../system/encoding.ts'
import { readReal } from '../../../system/real-files.ts'
import { errorsCausedBy } from './code-errors.ts'
import { Miss } from './nearest.ts'
import { workspacePath, writablePath } from './paths.ts'
import { changedSinceSeen, noteSeen } from './seen.ts'
import type { Call } from './tool.ts'
import { writeAll, type Entry, type FileChange } from './write-all.ts'

/** Changes to files, held in memory until all of them are known to be possible. */
export class StagedEdits {
  readonly #call: Call
  readonly #changes = new Map<string, FileChange>()

  constructor(call: Call) {
    this.#call = call
  }

  get changes(): FileChange[] {
    return [...this.#changes.values()]
  }

  /** Null when there is no such file. */
  read(path: string): TextFile | null {
    const entry = this.#entry(writablePath(this.#call, path), path)
    return entry?.type === 'file' ? decode(entry.bytes, path) : null
  }

  readExisting(path: string): TextFile {
    const file = this.read(path)
    if (file === null) throw new Error(`${path} does not exist. Find the file with glob, or create it with write.`)
    return file
  }

  /** Keeps the file's encoding, BOM and mode, and writes through a link. */
  write(path: string, text: string): void {
    const real = writablePath(this.#call, path)
    const present = this.#entry(real, path)
    const file = this.read(path) ?? emptyFile
    if (text.split(secretMask).length > file.text.split(secretMask).length) {
      throw new Error(
        `${secretMask} stands for a secret, and must not get into ${path}. Use edit, and leave that line alone.`,
      )
    }
    const mode = present?.type === 'file' ? present.mode : null
    this.#set(real, path, { type: 'file', bytes: encode(file, text, path), mode })
  }

  remove(path: string): Entry {
    const real = writablePath(this.#call, path, { follow: false })
    const entry = this.#entry(real, path)
    if (entry === null) throw new Error(`${path} does not exist. Check the path with glob.`)
    this.#set(real, path, null)
    return entry
  }

  move(from: string, to: string): void {
    const source = writablePath(this.#call, from, { follow: false })
    const entry = this.remove(from)
    if (entry.type === 'link') throw new Error(`${from} is a link, which a move could break. Use the shell.`)
    const real = writablePath(this.#call, to)
    if (real === source && basename(from) !== basename(to)) {
      throw new Error(`${from} and ${to} are one file on this disk. Rename it with the shell.`)
    }
    if (this.#entry(real, to) !== null) throw new Error(`${to} already exists. Delete it first, or pick another name.`)
    this.#set(real, to, entry)
  }

  #set(real: string, path: string, after: Entry | null): void {
    const before = this.#changes.has(real) ? (this.#changes.get(real)?.before ?? null) : this.#entry(real, path)
    this.#changes.set(real, { path: real, before, after })
  }

  #entry(real: string, path: string): Entry | null {
    const change = this.#changes.get(real)
    if (change) return change.after
    const stats = lstatSync(real, { throwIfNoEntry: false })
    if (!stats) return null
    if (stats.isSymbolicLink()) return { type: 'link', target: readlinkSync(real) }
    if (!stats.isFile())
      throw new Error(`${path} is ${stats.isDirectory() ? 'a folder' : 'a special file'}. Name a file.`)
    if (stats.size > this.#call.fileBytes) {
      throw new Error(`${path} is too large to be backed up, so a change to it could not be reverted. Ask the user.`)
    }
    const bytes = readReal(real)
    if (changedSinceSeen(this.#call, real, bytes)) {
      throw new Error(`${path} has changed since you last read it. Read it again, then make your change to that.`)
    }
    return { type: 'file', bytes, mode: stats.mode & 0o7777 }
  }
}

/** Asks for, backs up and writes the changes that `edit` stages: all of them or none. Answers with the errors that they cause. */
export async function changeFiles(call: Call, detail: string, edit: (edits: StagedEdits) => void): Promise<string> {
  const plan = (): { changes: FileChange[]; paths: string[] } => {
    const edits = new StagedEdits(call)
    edit(edits)
    const { changes } = edits
    return { changes, paths: changes.map(({ path }) => workspacePath(call.root, path)) }
  }
  // Staged first so that nobody is asked about an impossible change, and again because files change during the wait.
  const { paths, changes: planned } = await Promise.try(plan).catch(async (error: unknown) => {
    if (!(error instanceof Miss)) throw error
    await call.secretWatch.refresh()
    throw new Error(error.explain(call.secrets))
  })
  const isPlain = paths.every(isPlainEdit) && !(await call.host.guardsOn(planned.map(({ path }) => path))).runsLater
  await call.approve(isPlain ? 'edit' : 'other', detail)
  const written = await call.writing(paths, () => {
    const { changes, paths: pathsNow } = plan()
    if (pathsNow.join('\0') !== paths.join('\0')) throw new Error('A link changed while this call waited. Try again.')
    writeAll(changes)
    for (const { path, after } of changes) if (after?.type === 'file') noteSeen(call, path, after.bytes)
    return changes
  })
  return errorsCausedBy(call, written)
}
