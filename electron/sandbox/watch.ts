import type { Route } from '../processes/route.ts'
import type { Remark, Seen } from './monitor/ledger.ts'

/** One call's use of a launcher, from its first process until its files are backed up. */
export interface Watch {
  readonly route: Route
  realPid(inner: number): Promise<number | undefined>
  /** What was refused or went wrong since it was last asked. */
  remarks(): Promise<Remark[]>
  /** All the processes of an agent that outlives its turns, even those whose parents have gone. */
  pids?(): Promise<number[]>
  close(): Promise<Seen>
}

export const unseen: Seen = { written: null, git: [] }
