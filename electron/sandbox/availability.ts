import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, isAbsolute, sep } from 'node:path'
import { promisify } from 'node:util'
import { messageOf } from '../../shared/errors.ts'
import type { NoSandbox } from '../../shared/sandbox.ts'
import type { Variables } from '../system/environment.ts'
import { findProgram } from '../system/find-program.ts'
import { canonical, isWithin } from '../system/paths.ts'
import { notInstalled, thisMachine, unfit, whyRefused } from './causes.ts'

/** The program that confines commands here, or why there is none and how to mend that. */
export type Availability = { readonly program: string } | NoSandbox

const seatbelt = '/usr/bin/sandbox-exec'
const trial = '--unshare-all --unshare-user --die-with-parent --ro-bind / / --proc /proc --dev /dev /bin/sh -c :'
const trialMs = 20_000

/** `env` is the host's own, never a caller's. No program is taken from `writable`. */
export async function probeSandbox(env: Variables, writable: readonly string[]): Promise<Availability> {
  if (process.platform === 'darwin' && existsSync(seatbelt)) return { program: seatbelt }
  const machine = thisMachine(env)
  const unfitness = unfit(machine)
  if (unfitness) return unfitness
  const program = await findBubblewrap(env, writable)
  if (!program) return notInstalled(machine)
  try {
    await promisify(execFile)(program, trial.split(' '), { env: {}, cwd: '/', timeout: trialMs })
    return { program }
  } catch (error) {
    const { stderr, code, killed } = error as { stderr?: string; code?: unknown; killed?: boolean }
    const silence = killed ? 'it gave no answer' : typeof code === 'number' ? `status ${code}` : messageOf(error)
    return whyRefused(machine, program, stderr?.trim().split('\n').at(-1) || silence)
  }
}

/** It runs unconfined, so it never comes from a place where a project or an agent could have put it. */
async function findBubblewrap(env: Variables, writable: readonly string[]): Promise<string | null> {
  const isPlanted = (path: string): boolean =>
    path.split(sep).includes('node_modules') || writable.some((folder) => isWithin(folder, path))
  for (const folder of (env.PATH ?? '').split(delimiter).filter((entry) => isAbsolute(entry))) {
    const found = await findProgram('bwrap', { PATH: folder })
    if (!found) continue
    const program = await canonical(found)
    if (![folder, await canonical(folder), program].some(isPlanted)) return program
  }
  return null
}
