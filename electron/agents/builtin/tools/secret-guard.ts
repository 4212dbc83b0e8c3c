import { secretMask } from '../../secrets.ts'
import { namedPath } from './paths.ts'
import type { Call, SharedCall } from './tool.ts'

/** Throws unless the call may see what these files hold. */
export async function approveReading(call: Call, paths: readonly string[]): Promise<void> {
  await approveSecrets(call, await call.secretWatch.among(paths.map((path) => namedPath(call, path))))
}

/** Throws unless the command may name the secret files that it does. */
export async function approveNaming(call: SharedCall, command: string): Promise<void> {
  if (command.includes(secretMask)) {
    throw new Error(`Not run: ${secretMask} stands for a secret that you were not shown. Have the program load it.`)
  }
  await approveSecrets(call, await call.secretWatch.namedIn(command, call.cwd))
}

async function approveSecrets(call: SharedCall, files: readonly string[]): Promise<void> {
  if (files.length > 0) await call.approve('secret', files.join(', '))
}
