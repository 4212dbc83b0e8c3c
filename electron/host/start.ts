import { Db } from '../db/database.ts'
import { openHome } from '../system/home.ts'
import type { HostOptions } from './context.ts'
import type { Host } from './run.ts'

export type { Host, HostOptions }

/** Takes ownership of the home and serves it. Null when another host owns it. */
export async function startHost(options: HostOptions): Promise<Host | null> {
  const home = openHome(options.env)
  const db = Db.open(home.database)
  if (!db) return null
  try {
    // Commands that start together each start a host, and all but one end above without loading the rest.
    const { runHost } = await import('./run.ts')
    return await runHost(home, db, options)
  } catch (error) {
    db.close()
    throw error
  }
}
