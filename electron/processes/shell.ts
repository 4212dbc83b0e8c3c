import { existsSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { once } from 'es-toolkit'
import { checkoutAround } from '../system/checkout-around.ts'
import { findProgramSync, pathEntries } from '../system/find-program.ts'
import { quoteWord } from '../system/shell-words.ts'
import { inSystem32, onWindows } from '../system/windows.ts'

/** A line for the shell, or a program and its arguments. */
export type Command = string | readonly string[]

export interface Start {
  readonly argv: readonly string[]
  /** Variables that the command needs beside the caller's. */
  readonly env?: Readonly<Record<string, string>>
  /** The arguments are already quoted, as cmd.exe wants them. */
  readonly verbatim?: boolean
}

const longestVariable = 32_000
const longestForCmd = 8000

/** Not the user's own shell, so that a project's commands mean the same to everyone. */
export const shellProgram = once((): string => {
  if (onWindows) return findGitBash() ?? inSystem32('cmd.exe')
  return existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh'
})

function isCmd(): boolean {
  return shellProgram().endsWith('cmd.exe')
}

/** The bash of Git for Windows. A `bash` on the PATH is usually WSL's, which runs in another system. */
function findGitBash(): string | undefined {
  const besideGit = pathEntries(process.env)
    .filter((folder) => existsSync(join(folder, 'git.exe')))
    .flatMap((folder) => [join(folder, '..'), join(folder, '..', '..')])
  const { ProgramFiles = '', LOCALAPPDATA = '', USERPROFILE = '' } = process.env
  const usual = [
    join(ProgramFiles, 'Git'),
    join(LOCALAPPDATA, 'Programs', 'Git'),
    join(USERPROFILE, 'scoop', 'apps', 'git', 'current'),
  ]
  return [...besideGit, ...usual]
    .filter((root) => isAbsolute(root) && existsSync(join(root, 'cmd', 'git.exe')) && !checkoutAround(root))
    .map((root) => join(root, 'bin', 'bash.exe'))
    .find((bash) => existsSync(bash))
}

export function tooLong(cause?: unknown): Error {
  return new Error('The command is too long for this system. Put it in a file, and run that.', { cause })
}

/** How to start a command in `cwd`. */
export function startOf(command: Command, env: Readonly<Record<string, string>>, cwd: string): Start {
  if (!onWindows) return { argv: typeof command === 'string' ? [shellProgram(), '-c', command] : command }
  if (typeof command === 'string') return isCmd() ? throughCmd(command) : throughGitBash(shellProgram(), command)
  // Node and cross-spawn would both look for a bare name in `cwd` first, so even one that is not found gets a path.
  const [name = '', ...args] = command
  const program = findProgramSync(name, env, { cwd }) ?? (/[\\/]/.test(name) ? name : inSystem32(name))
  return { argv: [program, ...args] }
}

/** In an argument, Git's bash would halve the line's backslashes and cut it at 8 KB, so it travels in a variable. */
export function throughGitBash(bash: string, line: string): Start {
  if (line.length > longestVariable) throw tooLong()
  return { argv: [bash, '-c', 'eval "unset PLEACH_LINE; $PLEACH_LINE"'], env: { PLEACH_LINE: line } }
}

/** cmd.exe writes in the code page that it started with, so a first one sets UTF-8 and hands the line on unparsed. */
function throughCmd(line: string): Start {
  if (/[\r\n]/.test(line.trim())) {
    throw new Error('cmd.exe would run only the first line of this command. Join the lines with &&, or use a script.')
  }
  if (line.length > longestForCmd) throw tooLong()
  const cmd = shellProgram()
  const outer = `"${inSystem32('chcp.com')} 65001 >nul & ${cmd} /d /v:off /s /c "!PLEACH_LINE!""`
  return { argv: [cmd, '/d', '/v:on', '/s', '/c', outer], env: { PLEACH_LINE: line.trim() }, verbatim: true }
}

/** The command as a person would type it. */
export function commandLine(command: Command): string {
  if (typeof command === 'string') return command
  if (!isCmd()) return command.map(quoteWord).join(' ')
  return command.map((word) => (/^[\w@+=:,./-]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`)).join(' ')
}
