import { gitOn } from './run.ts'

/** `branch` was at `tip` when it landed, and the base went to `result`. */
export interface Landing {
  readonly branch: string
  readonly tip: string
  readonly result: string
}

/** For the base's reflog, which records a landing in the same step as the move, and adds nothing to the history. */
export function landingNote(branch: string, tip: string): string {
  return `pleach: land ${branch} at ${tip}`
}

/** Latest first, with those that were taken back since. */
export async function listLandings(repository: string, base: string): Promise<Landing[]> {
  const format = ['--no-show-signature', '--format=%H %gs']
  const { stdout } = await gitOn(repository, ['log', '--walk-reflogs', ...format, `refs/heads/${base}`, '--'])
  return [...stdout.matchAll(/^(\w+) pleach: land (\S+) at (\w+)$/gm)].map(
    ([, result = '', branch = '', tip = '']) => ({ branch, tip, result }),
  )
}
