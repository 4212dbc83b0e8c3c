import { splitWords } from './split-words.ts'

/** How to reach another machine. */
export interface Route {
  readonly kind: 'ssh' | 'via'
  /** A destination for `ssh`, or a command that runs its arguments there. */
  readonly target: string
  /** The names of the only variables that are sent there. */
  readonly sendEnv: readonly string[]
  /** The folder here in which the command runs; by default the home, since the window may start in anyone's project. */
  readonly from?: string | undefined
}

export interface LinkState {
  /** A `failed` link waits for the user, and a `reconnecting` one tries again by itself. */
  readonly status: 'connecting' | 'connected' | 'reconnecting' | 'failed'
  /** For a `connected` link, a warning. */
  readonly problem: string | null
  /** The problem is that this build of Pleach is not there. */
  readonly installable: boolean
}

export interface Machine extends Route, LinkState {
  readonly id: string
}

/** `start` is the folder in which the connection starts. An `offer` says why this build has to be installed there first. */
export type Connected = { readonly machineId: string; readonly start: string } | { readonly offer: string }

/** What `pleach --ssh` asks of the window. */
export interface ConnectRequest {
  readonly route: Route
  readonly directory: string | null
}

/** The app's switch that holds a `ConnectRequest`. */
export const connectSwitch = 'connect-to'

/** The id of the machine that the window runs on. */
export const thisMachine = 'local'

/** A variable's value may be a secret, and the others only wrap a command. */
const namesNoMachine = /^-|=|^(.*\/)?(env|sudo|(ba|da|z)?sh)$/

/** The last plain word, which in `docker exec -i box sh -c` and `kubectl exec -i pod --` names the machine. */
export function nameOf({ target }: Pick<Route, 'target'>): string {
  const words = splitWords(target)
  return words.findLast((word) => !namesNoMachine.test(word)) ?? words[0] ?? target
}

/** What `-C` names on a machine whose connection starts in `start`, for its `host.folders` to resolve. */
export function folderFrom(start: string, named: string): string {
  return /^([/\\]|[a-z]:[/\\]|~($|\/))/i.test(named) ? named : `${start}/${named}`
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname)
}
