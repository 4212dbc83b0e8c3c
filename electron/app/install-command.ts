import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { dialog } from 'electron'
import { PleachError } from '../../shared/errors.ts'
import { isWithin } from '../system/paths.ts'
import { quoteWord } from '../system/shell-words.ts'
import { showFailure } from './failure.ts'

const mark = 'Written by Pleach'

interface Shim {
  readonly folder: string
  readonly name: string
  readonly text: string
}

/** A script in a folder that is the user's own and usually on PATH, so that no administrator is needed. */
function shim(): Shim {
  const command = join(process.resourcesPath, 'bin', 'pleach')
  if (process.platform === 'win32') {
    const folder = join(homedir(), 'AppData', 'Local', 'Microsoft', 'WindowsApps')
    // cmd.exe reads a script in the console's code page, which would garble a user name such as José.
    const path = isWithin(homedir(), command) ? `%USERPROFILE%${command.slice(homedir().length)}` : command
    return { folder, name: 'pleach.cmd', text: `@rem ${mark}\r\n@"${path}.cmd" %*\r\n` }
  }
  if (process.env.APPIMAGE) {
    throw new PleachError(
      'RefusedError',
      "An AppImage's files exist only while it runs. Unpack it with --appimage-extract and run the unpacked app, or install the .deb.",
    )
  }
  const text = `#!/bin/sh\n# ${mark}\nexec ${quoteWord(command)} "$@"\n`
  return { folder: join(homedir(), '.local', 'bin'), name: 'pleach', text }
}

/** Puts the packaged app's command line on PATH. */
export async function installCommand(): Promise<void> {
  try {
    const { folder, name, text } = shim()
    const path = join(folder, name)
    if (existsSync(path) && !(await readFile(path, 'utf8')).includes(mark)) {
      throw new PleachError('RefusedError', `${path} is another program. Move it away and try again.`)
    }
    await mkdir(folder, { recursive: true })
    await writeFile(path, text, { mode: 0o755 })
    await dialog.showMessageBox({
      message: `Installed ${path}`,
      detail: `If a new terminal does not find pleach, add ${folder} to your PATH.`,
    })
  } catch (error) {
    await showFailure('The pleach command was not installed', error)
  }
}
