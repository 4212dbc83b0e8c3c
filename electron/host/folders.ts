import { existsSync, statSync } from 'node:fs'
import { readdir, realpath } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import type { Folders } from '../../shared/contract/host.ts'
import { PleachError } from '../../shared/errors.ts'
import { isForbidden, isMissing, isOutOfReach, unless } from '../system/error-codes.ts'
import { expandHome } from '../system/user-home.ts'

const mostListed = 2000

/** What a folder picker on another machine shows of `named`. */
export async function listFolders(named: string, userHome: string): Promise<Folders> {
  const wanted = resolve(userHome, expandHome(named, userHome))
  try {
    const directory = await realpath(wanted)
    const isFolder = (name: string): boolean | undefined =>
      unless(isOutOfReach, () => statSync(join(directory, name)).isDirectory())
    const names = (await readdir(directory, { withFileTypes: true }))
      .filter((entry) => entry.isDirectory() || (entry.isSymbolicLink() && isFolder(entry.name)))
      .map(({ name }) => name)
      .sort(new Intl.Collator().compare)
    const folders = names.slice(0, mostListed).map((name) => ({
      name,
      directory: join(directory, name),
      isRepository: existsSync(join(directory, name, '.git')),
    }))
    const parent = dirname(directory)
    return { directory, parent: parent === directory ? null : parent, folders, more: names.length > mostListed }
  } catch (error) {
    if (isMissing(error)) throw new PleachError('NotFoundError', `There is no folder ${wanted}.`)
    throw isForbidden(error) ? new PleachError('RefusedError', `You may not read the folder ${wanted}.`) : error
  }
}
