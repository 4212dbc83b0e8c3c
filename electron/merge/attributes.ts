import { existsSync } from 'node:fs'
import { copyFile, mkdir, mkdtempDisposable, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { git } from '../git/run.ts'
import { ancestorsOf, childOf, onDisk, parentOf, pathToBytes } from '../snapshots/paths.ts'
import { isolatedEnvironment } from '../snapshots/store/run.ts'
import type { Sketch } from './sketch.ts'

/** Git's own drivers, but for the usual one. A path with any other is merged as text, since a driver is a program. */
export type Driver = 'union' | 'binary'

export type Drivers = ReadonlyMap<string, Driver>

/** The target's attribute files that bear on `paths`. */
async function attributeFiles(sketch: Sketch, paths: readonly string[]): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>()
  for (const folder of new Set(['', ...paths.flatMap(ancestorsOf)])) {
    const path = childOf(folder, '.gitattributes')
    const state = await sketch.presentAt(path)
    if (state.kind === 'file') files.set(path, await sketch.store.readBlob(state.blob))
  }
  return files
}

/** What the target's attributes say of `paths`. Git reads them in a repository that holds nothing else. */
export async function driversOf(sketch: Sketch, paths: readonly string[]): Promise<Drivers> {
  const drivers = new Map<string, Driver>()
  const files = await attributeFiles(sketch, paths)
  const info = sketch.merging?.repository && join(sketch.merging.repository, 'info/attributes')
  const hasInfo = info && existsSync(info)
  if (!hasInfo && !files.values().some((bytes) => /merge|binary/.test(bytes.toString()))) return drivers

  await using scratch = await mkdtempDisposable(join(tmpdir(), 'pleach-attributes-'))
  const folders = ['.git/objects', '.git/refs', '.git/info', ...files.keys().map(parentOf)]
  for (const folder of folders) await mkdir(onDisk(scratch.path, folder), { recursive: true })
  await writeFile(join(scratch.path, '.git/HEAD'), 'ref: refs/heads/main\n')
  for (const [path, bytes] of files) await writeFile(onDisk(scratch.path, path), bytes)
  if (hasInfo) await copyFile(info, join(scratch.path, '.git/info/attributes'))
  const args = ['--git-dir=.git', '-c', 'core.attributesFile=/dev/null', 'check-attr', '-z', '--stdin', 'merge']
  const input = Buffer.concat(paths.map((path) => pathToBytes(`${path}\0`)))
  const { stdout } = await git(scratch.path, args, { input, env: isolatedEnvironment, signal: sketch.signal })

  // Each answer is a path, the attribute's name and its value.
  const fields = stdout.split('\0')
  for (const [index, path] of paths.entries()) {
    const value = fields[index * 3 + 2]
    if (value === 'unset' || value === 'binary') drivers.set(path, 'binary')
    // A union keeps the lines of both sides, which in a revert include those that are to go.
    else if (value === 'union' && sketch.merging) drivers.set(path, value)
  }
  return drivers
}
