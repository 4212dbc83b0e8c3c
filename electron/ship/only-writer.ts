import { PleachError } from '../../shared/errors.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'

const patienceMs = 5000

/** Runs `work` as a folder's only writer, so that what git writes is not taken for part of an agent's turn. */
export async function asOnlyWriter<Result>(
  snapshots: Snapshots,
  { projectId, directory }: { readonly projectId: string; readonly directory: string },
  work: () => Promise<Result>,
): Promise<Result> {
  const tracker = await snapshots.tracker({ projectId, directory })
  const release = await tracker.lock(AbortSignal.timeout(patienceMs)).catch((): never => {
    throw new PleachError('BusyError', `An agent is writing in ${directory}. Wait for its turn to end, or stop it.`)
  })
  return work().finally(release)
}
