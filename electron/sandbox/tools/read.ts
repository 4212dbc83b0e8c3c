import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { isPlainObject } from 'es-toolkit'
import { messageOf } from '../../../shared/errors.ts'
import { decode } from '../../system/encoding.ts'
import type { Variables } from '../../system/environment.ts'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { isWithin } from '../../system/paths.ts'
import { type KindName, type SettingsKind, settingsKinds } from './catalog.ts'
import { formats, type Tree } from './formats.ts'

export interface SettingsFile {
  readonly kind: KindName
  /** Its real path. */
  readonly path: string
  readonly isSystem: boolean
  /** Null if it cannot be read. */
  readonly tree: Tree | null
}

/** The real path of what is there, or undefined. A relative path is nowhere, since it would depend on the workspace. */
export function realPathOf(path: string | undefined): string | undefined {
  // Most are missing, and a thrown error costs ten times the look.
  return path && isAbsolute(path) && existsSync(path)
    ? unless(isOutOfReach, () => realpathSync.native(path))
    : undefined
}

/** The real paths of the files among these, but for those in the workspace `root`, which a command could have written. */
export function filesAmong(paths: readonly (string | undefined)[], root?: string): string[] {
  const real = paths.filter((path) => !(root && path && isWithin(root, path))).flatMap((path) => realPathOf(path) ?? [])
  return [...new Set(real)].filter((path) => statSync(path).isFile() && !(root && isWithin(root, path)))
}

export function readText(path: string): string {
  return decode(readFileSync(path), path).text
}

/** Parsers quote the text around a mistake, and that may be a credential. */
export function problemWith(path: string, error: unknown): string {
  const cause = messageOf(error)
    .replace(/(\n|, (\.\.\.)?").*/s, '')
    .replace(/[.:]$/, '')
  return `Cannot read ${path} (${cause}), so the sandbox goes without its settings.`
}

/** The settings of the user's package tools, the weakest first. */
export async function readToolSettings(
  env: Variables,
  home: string,
  root?: string,
): Promise<{ files: SettingsFile[]; problems: string[] }> {
  const node = (env.PATH ?? '')
    .split(delimiter)
    .values()
    .flatMap((folder) => filesAmong([join(folder, 'node')], root))
    .find(Boolean)
  const kinds = Object.entries(settingsKinds(env, home, node && join(node, '../..'))) as [KindName, SettingsKind][]
  const files: SettingsFile[] = []
  const problems: string[] = []
  for (const [kind, { format, system = [], user }] of kinds) {
    const own = filesAmong(user, root)
    for (const path of new Set([...filesAmong(system, root), ...own])) {
      const file = { kind, path, isSystem: !own.includes(path) }
      try {
        const tree = (await formats[format]()).parse(readText(path)) ?? {}
        if (!isPlainObject(tree)) throw new Error('it is not a table of settings')
        files.push({ ...file, tree })
      } catch (error) {
        files.push({ ...file, tree: null })
        problems.push(problemWith(path, error))
      }
    }
  }
  return { files, problems }
}

/** Every value in `tree`, under its names joined by dots. The items of a list share the list's name. */
export function settingsIn(tree: unknown, name = ''): [name: string, value: string][] {
  if (Array.isArray(tree)) return tree.flatMap((item) => settingsIn(item, name))
  if (!isPlainObject(tree)) return [[name, String(tree)]]
  return Object.entries(tree).flatMap(([key, value]) => settingsIn(value, name ? `${name}.${key}` : key))
}
