import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { app } from 'electron'
import { connectSwitch, type ConnectRequest } from '../../shared/machines.ts'

/** The folder named on the command line, among Chromium's switches. */
export function directoryFromArguments(): string | null {
  // Unpackaged, the first plain argument names the app itself.
  const plain = process.argv.slice(1).filter((argument) => !argument.startsWith('-'))
  const directory = plain[process.defaultApp ? 1 : 0]
  if (!directory) return null
  // A Linux desktop's launcher passes a folder as an address.
  return directory.startsWith('file://') ? fileURLToPath(directory) : resolve(directory)
}

/** The machine that `pleach --ssh` or `--via` names, and the folder there. */
export function connectFromArguments(): ConnectRequest | null {
  const given = app.commandLine.getSwitchValue(connectSwitch)
  return given ? (JSON.parse(decodeURIComponent(given)) as ConnectRequest) : null
}
