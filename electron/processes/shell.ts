import { existsSync } from 'node:fs'
import { quoteWord } from '../system/shell-words.ts'

/** A line for the shell, or a program and its arguments. */
export type Command = string | readonly string[]

export const onWindows = process.platform === 'win32'
/** Not the user's own shell, so that a project's commands mean the same to everyone. */
export const shellProgram = onWindows ? 'cmd.exe' : existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh'

export function argvOf(command: Command): readonly string[] {
  if (typeof command !== 'string') return command
  if (!onWindows) return [shellProgram, '-c', command]
  if (/[\r\n]/.test(command.trim())) {
    throw new Error('cmd.exe would run only the first line of this command. Join the lines with &&, or use a script.')
  }
  return [shellProgram, '/d', '/s', '/c', `"${command}"`]
}

/** The command as a person would type it. */
export function commandLine(command: Command): string {
  if (typeof command === 'string') return command
  if (!onWindows) return command.map(quoteWord).join(' ')
  return command.map((word) => (/^[\w@+=:,./-]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`)).join(' ')
}
