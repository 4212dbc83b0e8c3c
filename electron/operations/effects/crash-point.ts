export const crashPoints = ['saved', 'journaled', 'written', 'recorded'] as const

/** Kills the host at a step of the journal when `PLEACH_CRASH_AT` names it, so that tests can prove recovery. */
export function crashPoint(step: (typeof crashPoints)[number]): void {
  if (process.env.PLEACH_CRASH_AT === step) process.kill(process.pid, 'SIGKILL')
}
