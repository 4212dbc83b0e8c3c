import { delimiter } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Log } from './log.ts'

export type Variables = Record<string, string>

/** The variables for work that a call starts: the caller's own, or else the login shell's. */
export type Environment = (own?: Variables) => Promise<Variables>

const loginShellSeconds = 5

export function definedVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined))
}

const readLoginShell = async (): Promise<NodeJS.ProcessEnv> => (await import('shell-env')).shellEnv()
let readEarly: Promise<NodeJS.ProcessEnv> | undefined

/** For the next `withLoginShell`, which reports a failure. Git waits for it, and so does the window's first frame. */
export function startLoginShell(): void {
  if (process.platform !== 'win32') void Promise.allSettled([(readEarly = readLoginShell())])
}

/** The login shell's variables, under `own`: what the user set for this run wins over their profile. */
export async function withLoginShell(own: Record<string, string>, log?: Log): Promise<Record<string, string>> {
  if (process.platform === 'win32') return own
  const reading = readEarly ?? readLoginShell()
  readEarly = undefined
  const login = await Promise.race([reading, sleep(loginShellSeconds * 1000, null, { ref: false })])
  if (login === null) {
    log?.info(`The login shell did not answer in ${loginShellSeconds} s, so its variables are not used.`)
    return own
  }
  log?.hideSecretsOf(login)
  // A launcher's bare PATH must not hide the profile's, nor the profile's a virtual environment's.
  const loginPath = login.PATH?.split(delimiter) ?? []
  const addedPath = own.PATH?.split(delimiter).filter((folder) => !loginPath.includes(folder)) ?? []
  // The library keeps only the first line of a value, and bash complains at each start of a function cut like that.
  const plain = Object.entries(definedVariables(login)).filter(([name]) => /^[A-Za-z_]\w*$/.test(name))
  return { ...Object.fromEntries(plain), ...own, PATH: [...addedPath, ...loginPath].join(delimiter) }
}
