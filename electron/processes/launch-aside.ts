import { spawnAside } from '../git/spawner/client.ts'
import type { Program } from '../git/spawner/protocol.ts'
import type { Spawned } from '../git/spawner/spawned.ts'
import { onWindows } from '../system/windows.ts'
import { exitOf, invocationOf, owned, tailOf, type Launch, type Launched } from './launch.ts'

/** Its id is known only a moment after it was asked for. */
export interface LaunchedAside extends Omit<Launched, 'pid'> {
  readonly launched: Promise<Launched>
  readonly child: Spawned
  lastErrors(): string
}

/** As `launch`, for the host, which a start of its own would stall. */
export function launchAside(spec: Launch, streams: Program['streams']): LaunchedAside {
  const child = spawnAside({ ...invocationOf(spec), detached: !onWindows, streams })
  const exited = child.ended.then((ending) => exitOf(spec, ending))
  const launched = child.pid.then((pid) => owned(spec, pid, exited))
  // One that its owner could not record must not run. `end` reports the cause.
  launched.catch(() => child.kill('SIGKILL'))
  const end: Launched['end'] = async (askToLeave) => (await launched).end(askToLeave)
  return { launched, exited, end, child, lastErrors: tailOf(streams === 'output' ? null : child.stderr) }
}
