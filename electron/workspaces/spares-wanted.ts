import type { Settings } from '../../shared/settings.ts'
import type { Db } from '../db/database.ts'
import { dayMs } from '../system/time.ts'

const fewest = 2
const burstMs = 60_000
const rememberedMs = 7 * dayMs

/** As many as the project has lately made worktrees at once, since whoever starts eight agents will do so again. */
export function sparesWanted({ db, settings }: { db: Db; settings(): Settings }, projectId: string): number {
  const times = db.workspaces.creationTimes(projectId, Date.now() - rememberedMs)
  const { spares: most } = settings().limits
  let wanted = fewest
  while (wanted < most && times.some((time, index) => (times[index + wanted] ?? Infinity) - time < burstMs)) wanted++
  return Math.min(wanted, most)
}
