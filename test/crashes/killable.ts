import { lstat, readdir, readFile, readlink } from 'node:fs/promises'
import { join } from 'node:path'
import { test as base } from 'vitest'
import { KillableProject } from './killable-project.ts'

export type { KillableProject }

export type Files = Record<string, string>

/** Every path under a folder but git's own, with its mode and bytes or its link's target. */
export async function readFiles(directory: string, folder = ''): Promise<Files> {
  const files: Files = {}
  for (const name of await readdir(join(directory, folder))) {
    if (name === '.git') continue
    const path = join(folder, name)
    const absolute = join(directory, path)
    const stats = await lstat(absolute)
    const mode = (stats.mode & 0o777).toString(8)
    if (stats.isSymbolicLink()) files[path] = `-> ${await readlink(absolute)}`
    else if (stats.isFile()) files[path] = `${mode} ${await readFile(absolute, 'latin1')}`
    else Object.assign(files, { [path]: `${mode} folder` }, await readFiles(directory, path))
  }
  return files
}

export const test = base.extend<{ project: KillableProject }>({
  // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  project: async ({}, use) => {
    const project = new KillableProject()
    await use(project)
    await project.end('SIGTERM')
    await project.remove()
  },
})
