import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { PleachError } from '../../shared/errors.ts'
import { definedVariables, withLoginShell } from '../system/environment.ts'
import { splitWords } from '../../shared/split-words.ts'

/** Some editors return at once and others when they close, so only a prompt failure can be reported. */
const earlyFailureMs = 2000

export async function openInEditor(editor: string, path: string): Promise<void> {
  const [program = '', ...args] = existsSync(editor) ? [editor] : splitWords(editor)
  if (program === '') throw new PleachError('SettingsError', 'No editor is set. Give its command in Settings.')
  // An app started from a dock or a launcher lacks the PATH of the user's shell.
  const env = await withLoginShell(definedVariables(process.env))
  const ended = execa(program, [...args, path], { env, detached: true, stdio: 'ignore', reject: false })
  const result = await Promise.race([ended, sleep(earlyFailureMs)])
  if (result?.failed) {
    const cause = result.code === 'ENOENT' ? 'it is not on PATH' : result.shortMessage
    throw new PleachError('SettingsError', `Cannot run the editor "${editor}": ${cause}. Choose another in Settings.`)
  }
}
