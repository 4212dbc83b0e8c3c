import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { promisify } from 'node:util'
import { messageOf } from '../../shared/errors.ts'
import type { Variables } from '../system/environment.ts'
import { findProgram } from '../system/find-program.ts'

/** The program that confines commands here, or why there is none and how to mend that. */
export type Availability = { readonly program: string } | { readonly problem: string; readonly remedy: string }

const seatbelt = '/usr/bin/sandbox-exec'

export async function probeSandbox(env: Variables): Promise<Availability> {
  if (process.platform === 'darwin' && existsSync(seatbelt)) return { program: seatbelt }
  if (process.platform !== 'linux') return { problem: 'This system has no sandbox.', remedy: 'Run Pleach in WSL 2.' }
  const program = await findProgram('bwrap', env)
  if (!program) return { problem: 'bubblewrap is not installed.', remedy: 'Install the package "bubblewrap".' }
  try {
    await promisify(execFile)(program, ['--unshare-all', '--ro-bind', '/', '/', '--proc', '/proc', 'true'])
    return { program }
  } catch (error) {
    return { problem: `bubblewrap cannot start: ${messageOf(error)}`, remedy: 'Allow it to make user namespaces.' }
  }
}
