import { childOf, onDisk } from '../paths.ts'
import { linkPacks } from '../store/packs.ts'
import { patternsIn, statOf } from '../disk.ts'
import type { Folder, Scope } from './entries.ts'
import { IgnoreRules } from './ignore-rules.ts'
import { isOutdated, readRepository, summaryOf } from './repository.ts'

export interface ScopeContext {
  readonly root: string
  readonly store: string
  readonly pass: number
}

async function read(context: ScopeContext, owner: Scope['owner']): Promise<void> {
  if (owner.readIn === context.pass) return
  const isFirst = !owner.repository?.packs
  owner.repository = await readRepository(context.root, owner.folder)
  owner.readIn = context.pass
  if (isFirst && owner.repository.packs) await linkPacks(context.store, owner.repository.packs)
}

/** The scope of `folder` as the disk has it now: the very same object, when nothing that decides it has changed. */
export async function currentScope(context: ScopeContext, folder: Folder, names: ReadonlySet<string>): Promise<Scope> {
  const inherited = folder.parent?.scope ?? null
  if (folder.selective && inherited) return inherited
  const known = folder.scope?.path === folder.path ? folder.scope : null
  const path = onDisk(context.root, childOf(folder.path, '.gitignore'))
  // Git does not follow a link named .gitignore.
  const ignoreFile = names.has('.gitignore') && statOf(path)?.isFile() ? patternsIn(path) : ''
  const isRepository = names.has('.git')
  if (inherited && !isRepository && !ignoreFile && !known?.ignoreFile) return inherited

  // A nested repository answers to its own rules alone, as it does for git.
  const fresh = { repository: null, readIn: 0, folder: folder.path }
  const own = known && known.repositorySummary !== null ? known.owner : fresh
  const owner = isRepository ? own : (inherited?.owner ?? fresh)
  // New patterns may match tracked files.
  const patternsChanged = ignoreFile !== (known?.ignoreFile ?? '')
  if (owner.repository ? patternsChanged || isOutdated(owner.repository) : isRepository) await read(context, owner)

  const repository = isRepository ? owner.repository : null
  const repositorySummary = repository && summaryOf(repository)
  if (known?.inherited === inherited && !patternsChanged && known.repositorySummary === repositorySummary) return known
  const outer = repository
    ? new IgnoreRules(repository.ignoreCase).with(folder.path, repository.excludes)
    : (inherited?.rules ?? new IgnoreRules(false))
  return {
    path: folder.path,
    rules: outer.with(folder.path, ignoreFile),
    owner,
    inherited,
    ignoreFile,
    repositorySummary,
  }
}
