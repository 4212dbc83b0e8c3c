import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { readFileSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import type { NamedText } from '../../shared/projects.ts'
import { isWithin } from '../system/paths.ts'
import { statsBehind, namesInReach } from '../system/stats.ts'
import { expandHome, expandShellPath, homeOf } from '../system/user-home.ts'
import { settingsIn, type AskGit, type Setting } from './configuration.ts'
import { projectFileTest, splitPath, type GitEnvironment } from './project-folders.ts'

/** Something that git would run from a project's own files. */
export interface OwnProgram {
  /** The setting through which git finds it. */
  readonly setting: string
  /** What the user has to trust: the setting's value, and the scripts. */
  readonly texts: readonly NamedText[]
  /** The files and folders whose change could change it. */
  readonly paths: readonly string[]
  /** The settings that keep git from running it. */
  readonly off: Readonly<Record<string, string>>
}

export interface GitPlace {
  /** Null in a bare repository. */
  readonly checkout: string | null
  readonly folder: string
  readonly env: GitEnvironment
  readonly ask: AskGit
}

export const hooksSetting = 'core.hooksPath'

/** The settings that name a command, each with a value that runs nothing of the project's. */
const commandSettings: readonly (readonly [RegExp, string])[] = [
  [/^filter\..*\.(clean|smudge|process)$|^credential\.(.*\.)?helper$|^core\.askpass$/s, ''],
  [/^diff\..*\.textconv$/s, 'cat'],
  [/^diff\.(.*\.command|external)$|^hook\..*\.command$|^(core|sequence)\.editor$/s, 'true'],
  [/^merge\..*\.driver$|^core\.(fsmonitor|sshcommand|alternaterefscommand)$/s, 'false'],
  [/^gpg\.(.*\.)?(program|defaultkeycommand)$/s, 'false'],
  [/^submodule\..*\.update$/s, 'checkout'],
]
/** These find what to run in the working folder. */
const projectRunners =
  /(^|[\s!;&|(])(np[mx]|pnp[mx]|yarn|bunx?|deno|make|just|rake|poetry|bundle|(uv|go|cargo) run|python[\d.]* -m)\b|--show-toplevel|\$\{?PWD|\$\(pwd/
const interpreter = /(^|\/)((ba|z|da)?sh|node|python[\d.]*|perl|ruby|php|source|\.)$/
const scriptEnding = /\.((ba|z)?sh|[cm]?[jt]s|py|pl|rb|php|ps1|cmd|bat|awk|sed)$/
const hookName = /^(pre|post|prepare|reference|applypatch|commit|push|proc|sendemail|fsmonitor)-[a-z-]+$|^update$/
const longestShown = 50_000
const mostScripts = 200

/** Hooks are looked for only on request, since most of Pleach's git runs without any. */
export async function ownPrograms(
  place: GitPlace,
  { hooks }: { hooks: boolean },
  known?: readonly Setting[],
): Promise<OwnProgram[]> {
  const settings = known ?? (await settingsIn(place.folder, place.env, place.ask))
  const found = await Promise.all([
    ...settings.map((setting) => ownCommand(place, setting)),
    hooks ? ownHooks(place, settings) : null,
  ])
  return found.filter((program) => program !== null)
}

async function ownCommand(place: GitPlace, { name, value, file }: Setting): Promise<OwnProgram | null> {
  const harmless = commandSettings.find(([pattern]) => pattern.test(name))?.[1]
  if (harmless === undefined || /^(true|false|)$/.test(value)) return null
  const { checkout, folder, env } = place
  const isProjectFile = projectFileTest(checkout)
  const { inner } = splitPath(env, checkout)
  const words = wordsOf(value, env)
  const named = words.flatMap((word, index) => {
    const path = resolve(folder, word)
    const isRun = index === 0 || interpreter.test(words[index - 1] ?? '')
    if (isRun && !word.includes('/')) {
      const onPath = inner.map((entry) => resolve(folder, entry, word)).filter((each) => statsBehind(each)?.isFile())
      if (index === 0 || onPath.length > 0) return onPath
    }
    // It need not be there yet: a checkout writes the script, then runs it on the next file.
    const isScript = (isRun && /^[^-%]/.test(word)) || /^\.\.?\//.test(word) || scriptEnding.test(word)
    return isScript || isExecutable(path) ? [path] : []
  })
  const paths = named.filter(isProjectFile)
  if (paths.length === 0 && !projectRunners.test(value) && !(file && isProjectFile(file))) return null
  const [, filter] = /^(filter\..*)\.\w+$/s.exec(name) ?? []
  const off = { [name]: harmless, ...(filter && { [`${filter}.required`]: 'false' }) }
  const scripts = await scriptsAt(place, paths)
  return { setting: name, texts: [{ name: `git's ${name}`, text: value }, ...scripts.texts], paths: scripts.paths, off }
}

async function ownHooks(place: GitPlace, settings: readonly Setting[]): Promise<OwnProgram | null> {
  const chosen = settings.findLast(({ name }) => name === 'core.hookspath')?.value
  const ownConfig = settings.findLast(({ name }) => name === 'core.repositoryformatversion')?.file
  const usual = ownConfig ? join(dirname(ownConfig), 'hooks') : '.git/hooks'
  const folder = resolve(place.folder, expandHome(chosen ?? usual, homeOf(place.env)))
  // Husky keeps its launchers in `_`, and the hooks beside that.
  const folders = basename(folder) === '_' ? [folder, dirname(folder)] : [folder]
  const isProjectFile = projectFileTest(place.checkout)
  const hooks = (statsBehind(folder) ? folders : []).flatMap((each) =>
    namesIn(each).flatMap((name) => {
      const path = join(each, name)
      if (name.endsWith('.d') && hookName.test(name.slice(0, -2))) return namesIn(path).map((part) => join(path, part))
      return hookName.test(name) ? [path] : []
    }),
  )
  const { texts, paths } = await scriptsAt(place, hooks.filter(isProjectFile))
  const watched = [...folders.filter(isProjectFile), ...paths]
  return watched.length === 0
    ? null
    : { setting: hooksSetting, texts, paths: watched, off: { [hooksSetting]: '/dev/null' } }
}

/** The scripts at `first`, and the project's scripts that they name. */
async function scriptsAt(place: GitPlace, first: readonly string[]): Promise<{ texts: NamedText[]; paths: string[] }> {
  const { checkout, folder, env, ask } = place
  const isProjectFile = projectFileTest(checkout)
  const paths = new Set(first)
  const texts: NamedText[] = []
  const targets: string[] = []
  for (const path of paths) {
    const name = isWithin(folder, path) ? relative(folder, path).replaceAll(sep, '/') : path
    const stats = statsBehind(path)
    if (stats && !stats.isFile()) continue
    const bytes = stats ? readFileSync(path) : isAbsolute(name) ? null : await ask(['cat-file', 'blob', `HEAD:${name}`])
    if (!bytes) continue
    if (stats) targets.push(realpathSync.native(path))
    const isShown = bytes.length <= longestShown && isUtf8(bytes) && !bytes.includes(0)
    const text = isShown ? bytes.toString() : `${bytes.length} bytes with the SHA-256 ${hash('sha256', bytes)}`
    texts.push({ name, text })
    const words = isShown && paths.size < mostScripts ? wordsOf(text.replaceAll(/^\s*#.*/gm, ''), env) : []
    for (const [index, word] of words.entries()) {
      // What follows `$(dirname "$0")` starts with a slash, and lies beside the script.
      for (const each of [resolve(folder, word), join(dirname(path), word)]) {
        const isRun = word.startsWith('/') || scriptEnding.test(word) || interpreter.test(words[index - 1] ?? '')
        const isScript = isRun ? statsBehind(each)?.isFile() : word.includes('/') && isExecutable(each)
        if (isScript && isProjectFile(each) && !each.includes(`${sep}node_modules${sep}`)) paths.add(each)
      }
    }
  }
  return { texts, paths: [...new Set([...paths, ...targets])] }
}

function wordsOf(command: string, env: GitEnvironment): string[] {
  const pieces = command.replace(/^!/, '').matchAll(/["']((?:~|\.{0,2})\/[^"'$\n]*)["']|[^\s"'`;&|<>()=]+/g)
  return Array.from(pieces, ([bare, quoted]) => expandShellPath(quoted ?? bare, homeOf(env)))
}

function isExecutable(path: string): boolean {
  const stats = statsBehind(path)
  return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0
}

function namesIn(folder: string): string[] {
  return namesInReach(folder).sort()
}
