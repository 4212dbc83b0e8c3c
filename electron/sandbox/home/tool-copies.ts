import { isPlainObject, mergeWith } from 'es-toolkit'
import type { Variables } from '../../system/environment.ts'
import { isSecretName, withoutCredentials } from '../credentials.ts'
import { type KindName, type SettingsKind, settingsKinds } from '../tools/catalog.ts'
import { formats, type Tree } from '../tools/formats.ts'
import { type SettingsFile, settingsIn } from '../tools/read.ts'

/** The user's proxy cannot be reached from the sandbox, and their caches cannot be written. */
const outsideOnly =
  /^(https?[-_]?)?prox(y|ies|y_servers)$|^(cache|devdir|localRepository|pkgs_dirs|GO(PATH|MODCACHE|CACHE|TMPDIR))$|^(cache|store|state|target|build|global)[-_]?(dir|folder)$/i

const certificates = /(^|\.)(cafile|cert|cainfo|ssl_verify|httpsCaFilePath|caFilePath)$/

export interface ToolCopies {
  /** The text of each file by its place in the stand-in, or null where there is to be none. */
  readonly copies: Map<string, string | null>
  /** The originals that hold credentials, or may. */
  readonly secret: string[]
  /** The certificates that the settings name. */
  readonly named: string[]
}

/** The settings of the user's package tools, without credentials, with `added` laid over them. */
export async function toolCopies(
  files: readonly SettingsFile[],
  { env, home }: { readonly env: Variables; readonly home: string },
  added: Partial<Record<KindName, Tree>>,
): Promise<ToolCopies> {
  const result: ToolCopies = { copies: new Map(), secret: [], named: [] }
  for (const [name, kind] of Object.entries(settingsKinds(env, home)) as [KindName, SettingsKind][]) {
    const trees: unknown[] = []
    for (const { path, tree, isSystem } of files.filter((file) => file.kind === name)) {
      let isSecret = tree === null
      const bare = portable(tree ?? {}, kind, () => (isSecret = true))
      if (isSecret) result.secret.push(path)
      // The sandbox reads the machine's own file where it is, unless that has to be hidden.
      if (tree && (isSecret || !isSystem)) trees.push(bare)
      result.named.push(...settingsIn(bare).flatMap(([key, value]) => (certificates.test(key) ? [value] : [])))
    }
    if (added[name]) trees.push(added[name])
    const merged: Tree = {}
    for (const tree of trees)
      mergeWith(merged, tree as Tree, (_weak, strong) => (Array.isArray(strong) ? strong : undefined))
    result.copies.set(kind.copy, trees.length > 0 ? (await formats[kind.format]()).print(merged) : null)
  }
  return result
}

function portable(value: unknown, kind: SettingsKind, onCredential: () => void): unknown {
  if (typeof value === 'string') {
    const bare = withoutCredentials(value)
    if (bare !== value) onCredential()
    return bare ?? undefined
  }
  if (Array.isArray(value))
    return value.map((item) => portable(item, kind, onCredential)).filter((item) => item !== undefined)
  if (!isPlainObject(value)) return value
  const entries = Object.entries(value).flatMap(([name, inner]) => {
    // In `//host/:_authToken` and `@scope:registry` only the end is a name. NuGet calls a source's name its `key`.
    const isSecret = kind.secret?.test(name) || (name !== '@_key' && isSecretName(name.replace(/.*:/, '')))
    if (isSecret || withoutCredentials(name) !== name) {
      onCredential()
      return []
    }
    const bare = portable(inner, kind, onCredential)
    return bare === undefined || outsideOnly.test(name) ? [] : [[name, bare]]
  })
  return Object.fromEntries(entries)
}
