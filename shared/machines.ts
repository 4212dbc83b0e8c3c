import { splitWords } from './split-words.ts'

/** How to reach another machine. */
export interface Route {
  readonly kind: 'ssh' | 'via'
  /** A destination for `ssh`, or a command that runs its arguments there. */
  readonly target: string
  /** The names of the only variables that are sent there. */
  readonly sendEnv: readonly string[]
}

export interface LinkState {
  /** A `failed` link waits for the user, and a `reconnecting` one tries again by itself. */
  readonly status: 'connecting' | 'connected' | 'reconnecting' | 'failed'
  readonly problem: string | null
  /** The problem is that this version of Pleach is not there. */
  readonly installable: boolean
}

export interface Machine extends Route, LinkState {
  readonly id: string
}

/** An `offer` says why this version has to be installed there first. */
export type Connected = { readonly machineId: string } | { readonly offer: string }

/** What `pleach --ssh` asks of the window. */
export interface ConnectRequest {
  readonly route: Route
  readonly directory: string | null
}

/** The app's switch that holds a `ConnectRequest`. */
export const connectSwitch = 'connect-to'

/** The id of the machine that the window runs on. */
export const thisMachine = 'local'

/** The last plain word, which in `docker exec -i box` and `kubectl exec -i pod --` names the machine. */
export function nameOf({ target }: Pick<Route, 'target'>): string {
  return splitWords(target).findLast((word) => !word.startsWith('-')) ?? target
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname)
}
