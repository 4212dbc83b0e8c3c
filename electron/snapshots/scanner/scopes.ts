import { textOf, statOf } from '../disk.ts'
import { childOf, onDisk } from '../paths.ts'
import type { Folder } from './entries.ts'
import { IgnoreRules } from '../../system/ignore-rules.ts'
import type { Pass } from './pass.ts'
import { Repository } from './repository.ts'

/** How a folder's entries are judged, and what that was derived from. */
export interface Scope {
  /** Where it begins. Folders below share it until one has rules of its own. */
  readonly path: string
  readonly rules: IgnoreRules
  readonly repository: Repository | undefined
  readonly inherited: Scope | undefined
  readonly ignoreFile: string
  /** Of the repository, if that begins here. */
  readonly summary: string | undefined
}

/** The scope of `folder` as the disk has it now: the very same object, when nothing that decides it has changed. */
export async function currentScope(pass: Pass, folder: Folder, names: ReadonlySet<string>): Promise<Scope> {
  const { path } = folder
  const inherited = folder.parent?.scope
  if (folder.matched && inherited) return inherited
  const known = folder.scope?.path === path ? folder.scope : undefined
  const place = onDisk(pass.root, childOf(path, '.gitignore'))
  // Git does not follow a link named .gitignore.
  const ignoreFile = names.has('.gitignore') && statOf(place)?.isFile() ? textOf(place) : ''
  if (inherited && !names.has('.git') && !ignoreFile && !known?.ignoreFile) return inherited

  const knownOwn = known?.repository?.folder === path ? known.repository : undefined
  const own = names.has('.git') ? (knownOwn ?? new Repository(path)) : undefined
  const repository = own ?? inherited?.repository
  // New patterns may match tracked files.
  const patternsChanged = ignoreFile !== (known?.ignoreFile ?? '')
  if (patternsChanged || repository?.isOutdated()) await repository?.read(pass)

  const summary = own?.summary()
  if (known && known.inherited === inherited && !patternsChanged && known.summary === summary) return known
  // A nested repository answers to its own rules alone, as it does for git.
  const outer = own ? new IgnoreRules(own.ignoreCase).with(path, own.excludes) : inherited?.rules
  const rules = (outer ?? new IgnoreRules(false)).with(path, ignoreFile)
  return { path, rules, repository, inherited, ignoreFile, summary }
}
