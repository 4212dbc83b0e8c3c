import { existsSync } from 'node:fs'
import { delimiter, isAbsolute } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { PleachError } from '../../shared/errors.ts'
import { splitWords } from '../../shared/split-words.ts'
import { checkoutAround } from '../system/checkout-around.ts'
import { definedVariables, withLoginShell } from '../system/environment.ts'
import { findProgram, pathEntries } from '../system/find-program.ts'
import { isWithin, realOrSame } from '../system/paths.ts'
import { withWindowsDefaults } from '../system/windows.ts'

/** Some editors return at once and others when they close, so only a prompt failure can be reported. */
const earlyFailureMs = 2000

export async function openInEditor(editor: string, path: string): Promise<void> {
  const [name = '', ...args] = isAbsolute(editor) && existsSync(editor) ? [editor] : splitWords(editor)
  if (name === '') throw new PleachError('SettingsError', 'No editor is set. Give its command in Settings.')
  // An app started from a dock or a launcher lacks the PATH of the user's shell.
  const env = withWindowsDefaults(await withLoginShell(definedVariables(process.env)))
  const failure = (cause: string): PleachError =>
    new PleachError('SettingsError', `Cannot run the editor "${editor}": ${cause}. Choose another in Settings.`)
  const checkout = checkoutAround(path)
  const outside = pathEntries(env).filter((folder) => !checkout || !isWithin(checkout, realOrSame(folder)))
  const program = await findProgram(name, { PATH: outside.join(delimiter) })
  if (program === null) throw failure('it is not on PATH')
  const ended = execa(program, [...args, path], { env, detached: true, stdio: 'ignore', reject: false })
  const result = await Promise.race([ended, sleep(earlyFailureMs)])
  if (result?.failed) throw failure(result.shortMessage ?? 'it failed')
}
