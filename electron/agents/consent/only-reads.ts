import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { delimiter, dirname, isAbsolute, join, resolve, sep } from 'node:path'
import { escapeRegExp } from 'es-toolkit'
import { hooksSetting } from '../../git/own-programs.ts'
import { ownProgramsIn } from '../../git/run.ts'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { isWithin } from '../../system/paths.ts'
import type { Word } from '../shell-line.ts'
import type { TurnRequest } from '../turn.ts'
import { EnvFileSearch, isExample } from './env-files.ts'
import { fitOf } from './forms.ts'
import { plainCommands } from './programs.ts'
import { readingForms } from './reading-forms.ts'
import { secretFilesAmong } from './secret-files.ts'

export type Place = Pick<TurnRequest, 'root' | 'cwd' | 'env'>

/** These change what the shell or a program makes of its words. */
const surprises = /^(BASHOPTS|GLOBIGNORE|POSIXLY_CORRECT|GREP_OPTIONS|GIT_(DIR|WORK_TREE|EXTERNAL_DIFF))$/
const ownSurprise = new Map([
  ['cd', 'CDPATH'],
  ['rg', 'RIPGREP_CONFIG_PATH'],
])
/** On Windows each program expands patterns in its own way, and a name has further spellings. */
const unsureOnWindows = /[*?[{@:$`]|[^.\s/]\.+(["\s]|$)|\/dev\/null/
const mostMatches = 2000
const mostFolders = 8

/** Whether a line provably changes nothing, and reads neither a secret file nor anything outside the workspace. */
export async function onlyReads(line: string, place: Place): Promise<boolean> {
  if (Object.keys(place.env).some((name) => surprises.test(name))) return false
  if (process.platform === 'win32' && unsureOnWindows.test(line)) return false
  const commands = await plainCommands(line)
  // A `cd` may fail or be skipped, so a command must be harmless in every folder that the line could have reached.
  const folders = new Set([place.cwd])
  for (const words of commands) {
    for (const cwd of Array.from(folders)) {
      const texts = expand(words, cwd)
      if (!texts || !(await commandOnlyReads(texts, { ...place, cwd }))) return false
      if (texts[0] !== 'cd') continue
      const target = resolve(cwd, texts[1] ?? '')
      // After a link, `..` means one folder to `cd` and another to every program.
      if ((realPath(cwd, texts[1] ?? '') ?? target) !== target || folders.add(target).size > mostFolders) return false
    }
  }
  return commands.length > 0
}

async function commandOnlyReads(words: readonly string[], place: Place): Promise<boolean> {
  const { root, cwd, env } = place
  const fit = fitOf(readingForms, words[0] === 'git' && words[1] === '--no-pager' ? words.toSpliced(1, 1) : words)
  const [program = '', ...args] = words
  if (!fit || env[ownSurprise.get(program) ?? ''] || comesFromWorkspace(program, place)) return false
  if (program === 'echo') return true

  // Any word may be a file's name, even one that looks like an option or a pattern.
  const paths = args.flatMap((word) => realPath(cwd, word) ?? [])
  if (![...paths, ...args.map((word) => resolve(cwd, word))].every((path) => isWithin(root, path))) return false
  const files = paths.filter((path) => statSync(path).isFile())
  const folders = paths.filter((path) => statSync(path).isDirectory())
  if (files.length + folders.length < paths.length) return false
  const named = args.map((word) => resolve(cwd, word)).filter((path) => files.includes(realPath(cwd, path) ?? ''))
  if ((await secretFilesAmong(root, [...files, ...named])).length > 0) return false

  if (program === 'git') return isOwnRepository(place) && !(await runsOwnPrograms(place))
  if (program === 'diff') return folders.length === 0
  const descends = program === 'rg' || (program === 'grep' && args.some((word) => /^(-\w*r|--recursive)/.test(word)))
  if (!descends) return true
  const skipsIgnored = program === 'rg' && !args.some((word) => /^(-\w*[ugt]|--(hidden|no-ig|glob|type))/.test(word))
  return holdsNoSecret(fit.operands.length < 2 ? [cwd, ...folders] : folders, root, skipsIgnored)
}

/** Through links as the system follows them, which `resolve` would not where `..` comes after one. */
function realPath(cwd: string, path: string): string | undefined {
  return unless(isOutOfReach, () => realpathSync.native(isAbsolute(path) ? path : cwd + sep + path))
}

/** The words that the program gets, or null if only the shell can tell. */
function expand(words: readonly Word[], cwd: string): string[] | null {
  const texts: string[] = []
  for (const [index, { text, kind }] of words.entries()) {
    const matches = kind === 'literal' ? [] : kind === 'glob' && index > 0 ? matchesOf(text, cwd) : null
    if (!matches) return null
    texts.push(...(matches.length > 0 ? matches : [text]))
  }
  return texts
}

function matchesOf(pattern: string, cwd: string): string[] | null {
  let found = ['']
  for (const segment of pattern.split(/(?<=\/)/)) {
    const [name = '', slash = ''] = segment.split(/(\/)/)
    const fits = new RegExp(`^${escapeRegExp(name).replaceAll('\\*', '.*').replaceAll('\\?', '.')}$`, 'su')
    const namesIn = (folder: string): string[] => {
      const all = unless(isOutOfReach, () => ['.', '..', ...readdirSync(realPath(cwd, folder) ?? '')]) ?? []
      return all.filter((each) => fits.test(each) && (name.startsWith('.') || !each.startsWith('.')))
    }
    found = found.flatMap((folder) =>
      (/[*?]/.test(name) ? namesIn(folder) : [name]).map((each) => folder + each + slash),
    )
    // Node cannot name a file whose name is no UTF-8, and so could not tell where it leads.
    if (found.length > mostMatches || found.some((path) => path.includes('\uFFFD'))) return null
  }
  return found.filter((path) => realPath(cwd, path) !== undefined)
}

function comesFromWorkspace(program: string, { root, cwd, env }: Place): boolean {
  // An empty entry is the working folder, in which cmd.exe always looks first.
  const onWindows = process.platform === 'win32'
  const entries = [...(onWindows ? [''] : []), ...(env.PATH ?? env.Path ?? '').split(delimiter)]
  const endings = ['', ...(onWindows ? (env.PATHEXT ?? '.COM;.EXE;.BAT;.CMD').split(';') : [])]
  return entries.some((entry) =>
    endings.some((ending) => {
      const file = realPath(cwd, join(entry, program + ending))
      return file !== undefined && (isWithin(root, file) || isWithin(root, realPath(cwd, entry) ?? ''))
    }),
  )
}

/** A folder of ordinary files can pass for a bare repository, and bring a configuration of its own. */
function isOwnRepository({ root, cwd }: Place): boolean {
  const passesForOne = (folder: string): boolean => ['HEAD', '.git'].some((name) => existsSync(join(folder, name)))
  return existsSync(join(root, '.git')) && !foldersUpTo(root, cwd).slice(0, -1).some(passesForOne)
}

/** Even `git status` runs filters, a file monitor and one hook. */
async function runsOwnPrograms({ root, env }: Place): Promise<boolean> {
  return (await ownProgramsIn(root, env)).some(
    ({ setting, texts }) => setting !== hooksSetting || texts.some(({ name }) => name.endsWith('post-index-change')),
  )
}

async function holdsNoSecret(folders: readonly string[], root: string, skipsIgnored: boolean): Promise<boolean> {
  // Ripgrep passes over hidden files, unless an ignore file brings them back.
  const isPassedOver = (file: string): boolean =>
    /[/\\]\.[^/\\]*$/.test(file) && !foldersUpTo(root, dirname(file)).some(bringsBack)
  for (const folder of new Set(folders)) {
    const { files, isWhole } = new EnvFileSearch(folder).run()
    const searched = files.filter((file) => !(skipsIgnored && isPassedOver(file)))
    if (!isWhole || (await secretFilesAmong(root, searched)).length > 0) return false
  }
  return true
}

function bringsBack(folder: string): boolean {
  const rules = ['.ignore', '.rgignore', '.gitignore'].flatMap((name) => {
    const file = join(folder, name)
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8').split('\n') : []
  })
  return rules.some((rule) => /^\uFEFF?!/.test(rule) && !isExample(rule.trim()) && /env|\.vars|[*?[\\]/i.test(rule))
}

function foldersUpTo(root: string, folder: string): string[] {
  return folder === root || dirname(folder) === folder ? [folder] : [folder, ...foldersUpTo(root, dirname(folder))]
}
